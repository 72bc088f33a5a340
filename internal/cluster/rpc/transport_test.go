package rpc

import (
	"errors"
	"testing"

	"google.golang.org/grpc"
)

func TestOnlyLoopbackMayBePlain(t *testing.T) {
	for address, local := range map[string]bool{
		"127.0.0.1:7433": true, "127.8.9.1:1": true, "[::1]:7433": true, "LocalHost:1": true, "::1": true,
		"http://127.0.0.1:2379/": true, "dns:///localhost:7433": true, "unix:///run/etcd": true,
		":7433": false, "0.0.0.0:7433": false, "[::]:7433": false, "192.0.2.1:7433": false, "": false,
		"localhost.example:1": false, "127.0.0.1.example:1": false, "http://etcd:2379": false,
		"dns://127.0.0.1/etcd:2379": false, "dns://127.0.0.1:53/etcd": false, "http://127.0.0.1:1@etcd": false,
	} {
		if err := refuseRemote("tcp", address, nil); (err == nil) != local || (err != nil && !errors.Is(err, ErrNeedsTLS)) {
			t.Errorf("%q: got %v, want local %t", address, err, local)
		}
	}
}

func TestOnlyChosenCredentialsLiftTheConfinement(t *testing.T) {
	if _, free := confine([]grpc.DialOption{grpc.WithNoProxy()}).(grpc.EmptyDialOption); free {
		t.Error("a connection without credentials may leave loopback")
	}
	if _, free := confine(Insecure().ToWorker).(grpc.EmptyDialOption); !free {
		t.Error("an insecure connection is confined")
	}
}
