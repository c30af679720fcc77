package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"syncer/election"
	"syncer/internal/api"
	"syncer/internal/config"
	"syncer/internal/credentials"
	"syncer/internal/ends"
	"syncer/internal/engine"
	"syncer/internal/fault"
	"syncer/internal/node"
	"syncer/internal/preflight"
)

// oncePatience is how long --once bears with a pipeline that fails and makes no progress.
const oncePatience = 30 * time.Second

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Check, then run every pipeline, alone or as a member of a cluster",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return runNode(cmd, &flags, args[0]) },
	}
	flags.addTo(cmd)
	return cmd
}

// service is one run of a node.
type service struct {
	file        *config.File
	member      election.Config
	credentials *credentials.Credentials
	once        bool
	freezeFile  string
	log         *slog.Logger
}

func runNode(cmd *cobra.Command, flags *runFlags, path string) (err error) {
	s := service{once: flags.once, freezeFile: flags.freezeFile}
	if s.log, err = newLogger(cmd); err != nil {
		return err
	}
	if s.member, s.credentials, err = flags.member(); err != nil {
		return exitWith(exitUsage, err)
	}
	if s.file, err = config.Load(path); err != nil {
		return err
	}
	if flags.node != "" {
		s.log = s.log.With("node", flags.node)
	}
	s.member.File, s.member.Log = s.file.Fingerprint(), s.log
	stopProfile, err := startProfile(flags.cpuProfile)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	defer stopProfile()
	tuneCollector(cmd.Context())

	listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", flags.listen)
	if err != nil {
		return exitWith(exitUsage, fmt.Errorf("%w; choose another address with --listen", err))
	}
	defer listener.Close()
	return s.run(cmd.Context(), listener)
}

// errReached ends a run with --once that has succeeded.
var errReached = errors.New("every pipeline has caught up")

func (s *service) run(interrupt context.Context, listener net.Listener) error {
	cluster, err := election.Open(interrupt, s.member)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	defer cluster.Close()
	stores := node.Stores{Connector: ends.Connector, Fence: ends.Fence, Examine: preflight.Cutover, Sizes: ends.Sizes, At: freezeAt(s.freezeFile)}
	n := node.New(node.Config{File: s.file, Stores: stores, Cluster: cluster, Log: s.log, Once: s.once,
		NewFlow: func(c engine.Config) node.Flow { return engine.New(c) }})
	server := api.NewServer(n, s.credentials)
	scheme := "http://"
	if s.credentials != nil {
		scheme = "https://"
	}
	s.log.Info("listening", "url", scheme+listener.Addr().String())

	parts, ctx := errgroup.WithContext(interrupt)
	// The API stays up through the handover, so that requests under way follow the lead.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	parts.Go(func() error { return server.Serve(serving, listener) })
	parts.Go(func() error {
		defer stopServing()
		return cluster.Run(ctx, server.Forwarded(), n.Lead)
	})
	parts.Go(func() error { return n.Check(ctx, s.check) })
	if s.once {
		parts.Go(func() error {
			if err := n.WaitAll(ctx, oncePatience); err != nil {
				return err
			}
			return errReached
		})
	}

	switch err := parts.Wait(); {
	case errors.Is(err, errReached):
		s.log.Info(err.Error())
		return nil
	case interrupt.Err() != nil && s.once:
		return exitWith(exitUnreachable, errors.New("interrupted before every pipeline had caught up"))
	case interrupt.Err() != nil:
		return nil
	default:
		return err
	}
}

// check is preflight as node.Check wants it: a transient error is tried again.
func (s *service) check(ctx context.Context, file *config.File) error {
	found := preflight.Check(ctx, file)
	var text strings.Builder
	found.Print(&text)
	findings := strings.TrimSpace(text.String())
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(found.Problems) > 0:
		return fmt.Errorf("%s: not ready, %d to fix\n%s", file.Path, len(found.Problems), findings)
	case len(found.Unreachable) > 0 && s.once:
		return exitWith(exitUnreachable, fmt.Errorf("%s: not every server could be checked\n%s", file.Path, findings))
	case len(found.Unreachable) > 0:
		return fault.Transient(errors.New(findings))
	}
	for _, warning := range found.Warnings {
		s.log.Warn(warning.What, "where", warning.Where, "fix", warning.Fix)
	}
	return nil
}
