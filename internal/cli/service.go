package cli

import (
	"context"
	"log/slog"
	"os"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/geospec/geospec/internal/cluster/admin"
	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/peer"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/fault"
)

// serviceFlags are those of every command that serves until it is stopped.
type serviceFlags struct {
	security        securityFlags
	listen, admin   string
	pprof, allUsers bool
	child           bool // of a command that has made a private folder for its socket
	level           slog.Level
	format          string
}

func (f *serviceFlags) register(cmd *cobra.Command, listen string) {
	f.security.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", listen, "the `ADDRESS` to serve on; off loopback it needs --tls or --insecure")
	flags.BoolVar(&f.allUsers, peer.Flag, false, "on loopback without --tls: serve every user of this machine, not only this one and root")
	flags.StringVar(&f.admin, "admin", "", "serve /healthz, /readyz and /metrics on this `ADDRESS`, in plain HTTP")
	flags.BoolVar(&f.pprof, "pprof", false, "with --admin: also serve /debug/pprof/")
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "the least `LEVEL` to log: info, warn or error")
	flags.StringVar(&f.format, "log-format", "", "the `FORMAT` of the log: json or text (default: json, but text on a terminal)")
	offer(cmd, "log-format", "json", "text")
}

func (f *serviceFlags) logger() (*slog.Logger, error) {
	options := &slog.HandlerOptions{Level: f.level}
	switch {
	case f.format == "text", f.format == "" && term.IsTerminal(int(os.Stderr.Fd())):
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case f.format == "json", f.format == "":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	default:
		return nil, fault.Inputf("--log-format must be json or text, not %q", f.format)
	}
}

// service is what those flags give a coordinator or a worker.
type service struct {
	log       *slog.Logger
	transport rpc.Transport
	metrics   prometheus.Registerer // nil without --admin, as is ready
	ready     func(bool)
	close     func()
}

func (f *serviceFlags) open(ctx context.Context, role identity.Role) (s service, err error) {
	if !f.pprof {
		runtime.MemProfileRate = 0 // the samples of a profile are kept for ever
	}
	if f.pprof && f.admin == "" {
		return s, fault.Inputf("--pprof needs --admin")
	}
	if network, _ := rpc.Network(f.listen); network != "tcp" && !f.child {
		return s, fault.Inputf("--listen must be HOST:PORT")
	}
	if err := f.security.admit("listen", f.listen); err != nil {
		return s, err
	}
	if s.log, err = f.logger(); err != nil {
		return s, err
	}
	var certificates *identity.Folder
	if s.transport, certificates, err = f.security.transport(role, s.log); err != nil {
		return s, err
	}
	private := !f.allUsers && !f.security.insecure
	if private && certificates == nil {
		s.transport = rpc.OwnerOnly()
	}
	if s.close = func() {}; f.admin == "" {
		return s, nil
	}
	port, err := admin.Listen(ctx, f.admin, admin.Profiles{Served: f.pprof, Private: private && rpc.IsLoopback(f.admin)})
	if err != nil {
		return s, fault.Inputf("--admin: %w", err)
	}
	s.log.Info("serving probes and metrics", "address", port.Address)
	s.metrics, s.ready, s.close = port.Metrics, port.SetReady, func() { _ = port.Close() }
	if certificates != nil {
		port.Metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "geospec_certificate_expiry_timestamp_seconds", Help: "When this process's certificate expires, in Unix time.",
		}, func() float64 { return float64(certificates.Certificate().NotAfter.Unix()) }))
	}
	return s, nil
}
