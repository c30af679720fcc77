package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
)

func newClusterCommand() *cobra.Command {
	list := func(cmd *cobra.Command, client *api.Client, _ []string) (node.ClusterStatus, error) {
		return client.Cluster(cmd.Context())
	}
	cmd := clusterVerb("cluster", "List the members, add or remove one, or hand over the lead", cobra.NoArgs, list)
	cmd.AddCommand(
		clusterVerb("list", "List the members", cobra.NoArgs, list),
		clusterVerb("add ID=ADDR", "Make a running node a member, and wait until it votes", cobra.ExactArgs(1),
			func(cmd *cobra.Command, client *api.Client, args []string) (node.ClusterStatus, error) {
				id, address, _ := strings.Cut(args[0], "=")
				return client.AddMember(cmd.Context(), id, address)
			}),
		clusterVerb("remove ID", "Take a member out of the cluster", cobra.ExactArgs(1),
			func(cmd *cobra.Command, client *api.Client, args []string) (node.ClusterStatus, error) {
				return client.RemoveMember(cmd.Context(), args[0])
			}),
		clusterVerb("handover [ID]", "Pass the lead to that member, or to any other", cobra.MaximumNArgs(1),
			func(cmd *cobra.Command, client *api.Client, args []string) (node.ClusterStatus, error) {
				return client.Handover(cmd.Context(), cmp.Or(args...))
			}),
		newRecoverCommand(),
	)
	return cmd
}

func clusterVerb(use, short string, args cobra.PositionalArgs, act func(*cobra.Command, *api.Client, []string) (node.ClusterStatus, error)) *cobra.Command {
	return remote(&cobra.Command{Use: use, Short: short, Args: args}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		status, err := act(cmd, client, args)
		if err != nil {
			return err
		}
		return answer(cmd, status, status.Leader == "", func(w io.Writer) { printCluster(w, status) })
	})
}

func printCluster(w io.Writer, status node.ClusterStatus) {
	table := newColumns(w)
	fmt.Fprintln(table, "NODE\tADDRESS\tROLE\tFILE")
	for _, m := range status.Nodes {
		role, file := "follower", cmp.Or(m.File, "-")
		switch {
		case m.ID == status.Leader:
			role = "leader"
		case !m.Voter:
			role = "joining"
		case !m.Reachable:
			role = "unreachable"
		}
		if m.File != "" && status.File != "" && m.File != status.File {
			file += " (not the one in force)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", m.ID, cmp.Or(m.Address, "-"), role, file)
	}
	table.Flush()
	if status.Error != "" {
		fmt.Fprintf(w, "\n%s\n", status.Error)
	}
}
