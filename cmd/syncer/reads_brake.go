package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"syncer/internal/brake"
	"syncer/internal/config"
)

func workBrake(cmd *cobra.Command, path, name string, pull bool) error {
	file, err := config.Load(path)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	p, err := file.Migration(name)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	primary, err := p.From.MySQL[0].Endpoint.Resolve(cmd.Context())
	if err != nil {
		return exitWith(exitUnreachable, err)
	}
	db := primary.Pool()
	defer db.Close()
	work, outcome := brake.Release, "the brake is released"
	if pull {
		work, outcome = brake.Pull, "the brake is pulled; within two seconds applications read only the side that takes writes"
	}
	if err := work(cmd.Context(), db, name); err != nil {
		return withStatus(err)
	}
	return report(cmd, map[string]bool{"braked": pull}, func(w io.Writer) { fmt.Fprintf(w, "%s: %s\n", name, outcome) })
}
