package client_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	"github.com/geospec/geospec/worker"
)

// Embed a random geometric graph on a cluster, and download the points.
func Example() {
	address, stop := startCluster() // as `geospec up --workers 2` does
	defer stop()

	ctx := context.Background()
	c, err := client.New(address)
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	job, err := c.Submit(ctx, &geospecv1.JobSpec{
		Source: &geospecv1.JobSpec_Model{Model: &geospecv1.ModelSource{Kind: "sphere", N: 2000, D: 8, Degree: new(50.0)}},
		Task:   &geospecv1.JobSpec_Embed{Embed: &geospecv1.EmbedTask{Estimator: "paper"}},
	}, nil)
	if err != nil {
		log.Panic(err)
	}
	if job, err = c.Wait(ctx, job.GetId(), nil); err != nil {
		log.Panic(err)
	}
	points, err := c.Matrix(ctx, job, "embedding")
	if err != nil {
		log.Panic(err)
	}
	rows, columns := points.Dims()
	fmt.Printf("%d×%d, converged: %v\n", rows, columns, job.GetResult().GetSpectrum().GetConverged())
	// Output: 2000×8, converged: true
}

// startCluster runs etcd, a coordinator and two workers in this process.
func startCluster() (address string, stop func()) {
	quiet := slog.New(slog.DiscardHandler)
	c, err := cluster.Start(context.Background(), cluster.Config{
		Workers: 2, Log: quiet,
		RunWorker: func(ctx context.Context, c *cluster.Cluster) error {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			return worker.Run(ctx, listener, worker.Config{
				Etcd: []string{c.Etcd}, Store: c.Store, Threads: 1, Memory: 1 << 30, Log: quiet,
			})
		},
	})
	if err != nil {
		log.Panic(err)
	}
	return c.Address, func() {
		if err := c.Close(); err != nil {
			log.Panic(err)
		}
	}
}
