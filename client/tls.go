package client

import (
	"log/slog"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/rpc"
)

// WithTLS returns the option for [New] that turns on mutual TLS. folder holds
// tls.crt, tls.key and ca.crt, as "geospec certs" writes them, and is read again for
// each new connection. Without this option or [Insecure], a client dials only loopback.
func WithTLS(folder string) (grpc.DialOption, error) {
	certificates, err := identity.Open(folder, slog.New(slog.DiscardHandler), identity.Client, identity.Coordinator)
	if err != nil {
		return nil, err
	}
	return certificates.DialOption(identity.Coordinator), nil
}

// Insecure returns the option for [New] that allows plain text to any address.
func Insecure() grpc.DialOption { return rpc.WithCredentials(insecure.NewCredentials()) }
