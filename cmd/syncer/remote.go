package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/credentials"
	"syncer/internal/node"
)

const defaultListen = "127.0.0.1:7420"

// remote completes a verb that talks to a running node: it adds --server,
// --credentials and --json, and gives the client's errors their exit status.
func remote(cmd *cobra.Command, run func(cmd *cobra.Command, client *api.Client, args []string) error) *cobra.Command {
	addJSONFlag(cmd)
	cmd.Flags().String("server", "", "`URL` of any member (default $SYNCER_SERVER, or http://"+defaultListen+")")
	cmd.Flags().String("credentials", "", "`directory` with an operator's certificate or the token (default $SYNCER_CREDENTIALS)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := clientOf(cmd)
		if err != nil {
			return exitWith(exitUsage, err)
		}
		if err = run(cmd, client, args); err == nil || errors.As(err, new(exitError)) {
			return err
		}
		return exitWith(statusOf(err), err)
	}
	return cmd
}

func clientOf(cmd *cobra.Command) (*api.Client, error) {
	server := cmp.Or(cmd.Flag("server").Value.String(), os.Getenv("SYNCER_SERVER"))
	dir := cmp.Or(cmd.Flag("credentials").Value.String(), os.Getenv("SYNCER_CREDENTIALS"))
	name := ""
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if dir == "" {
		return api.NewClient(cmp.Or(server, "http://"+defaultListen), name, nil)
	}
	loaded, err := credentials.Load(dir)
	if err != nil {
		return nil, err
	}
	return api.NewClient(cmp.Or(server, "https://"+defaultListen), name, loaded)
}

func statusOf(err error) int {
	reply, ok := errors.AsType[*api.Error](err)
	switch {
	case !ok || reply.Status >= http.StatusInternalServerError || reply.Status == http.StatusTooManyRequests:
		return exitUnreachable
	case reply.Status == http.StatusConflict || reply.Status == http.StatusPreconditionFailed:
		return exitNo
	default:
		return exitUsage
	}
}

// reportOrder prints the pipeline's status under --json, and otherwise one line.
func reportOrder(cmd *cobra.Command, status node.Status, outcome string) error {
	return report(cmd, status, func(w io.Writer) { fmt.Fprintf(w, "%s: %s\n", status.Name, outcome) })
}

// order completes a verb that gives a pipeline an order without arguments, and prints what outcome makes of the status.
func order(use, short string, give func(*api.Client, context.Context, string) (node.Status, error), outcome func(node.Status) string) *cobra.Command {
	return remote(&cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		status, err := give(client, cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return reportOrder(cmd, status, outcome(status))
	})
}
