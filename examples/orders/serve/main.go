// Command serve runs the example order service.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"syncer/examples/orders"
	"syncer/shardkit"
)

func main() {
	file := flag.String("file", "examples/orders/pipelines.yaml", "the pipeline file")
	servers := flag.String("servers", "http://127.0.0.1:7420", "the members of the cluster, with commas between")
	listen := flag.String("listen", "127.0.0.1:8080", "where to serve")
	flag.Parse()
	if err := run(shardkit.Options{File: *file, Pipeline: "reshard", Servers: strings.Split(*servers, ",")}, *listen); err != nil {
		slog.Error("the service has ended", "error", err)
		os.Exit(1)
	}
}

func run(options shardkit.Options, listen string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dsn, set := os.LookupEnv("IDS_DSN")
	if !set {
		return errors.New("set IDS_DSN to a database for the leases of worker ids")
	}
	idsDB, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer idsDB.Close()
	kit, err := shardkit.Open(ctx, options)
	if err != nil {
		return err
	}
	defer kit.Close()
	service, err := orders.New(ctx, kit, idsDB)
	if err != nil {
		return err
	}

	server := &http.Server{Addr: listen, Handler: service.Handler(slog.Default()), ReadTimeout: 10 * time.Second}
	var jobs sync.WaitGroup
	jobs.Go(func() { service.Consume(ctx, []string{os.Getenv("KAFKA")}, "shop.outbox", slog.Default()) })
	jobs.Go(func() {
		if err = server.ListenAndServe(); errors.Is(err, http.ErrServerClosed) {
			err = nil
		}
		stop()
	})
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	shutdown := server.Shutdown(grace)
	jobs.Wait()
	return errors.Join(err, shutdown, service.Close(grace))
}
