package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"syncer/internal/mysqlconn"
	"syncer/internal/starter"
	"syncer/route"
)

const shardsPerDatabase = 8

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init FILE",
		Short: "Write a commented starting file from a live database",
		Long: "Write a pipeline file for the tables of the database whose DSN is in an environment variable.\n" +
			"The file names only the variables, so it holds no password. An existing file is never overwritten.",
		Args: cobra.ExactArgs(1),
	}
	var request starter.Request
	cmd.Flags().StringVar(&request.From, "from", "OLD_DSN", "the `variable` that holds the source's DSN")
	cmd.Flags().StringSliceVar(&request.To, "to", []string{"NEW_DSN"}, "the `variables` that will hold the DSNs of the target's databases")
	cmd.Flags().IntVar(&request.Shards, "shards", 0, fmt.Sprintf("the `number` of tables to split a table into (default %d for each database)", shardsPerDatabase))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path := args[0]
		request.Shards = cmp.Or(request.Shards, shardsPerDatabase*len(request.To))
		source, err := initSource(request)
		if _, statErr := os.Lstat(path); statErr == nil {
			err = fmt.Errorf("%s exists already; name another file, or remove that one", path)
		}
		if err != nil {
			return exitWith(exitUsage, err)
		}
		text, err := starter.Write(cmd.Context(), source, request)
		if err == nil {
			err = createFile(path, text)
		}
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "wrote %s; its shard keys are guesses. Read it, set its variables, and run: syncer check %[1]s\n", path)
		}
		return err
	}
	return cmd
}

// initSource checks the request. It quotes no flag that is not a name, for that may be a DSN.
func initSource(r starter.Request) (none mysqlconn.Endpoint, err error) {
	variables := slices.Sorted(slices.Values(append([]string{r.From}, r.To...)))
	switch {
	case len(r.To) == 0 || slices.ContainsFunc(variables, func(name string) bool { return !variableName.MatchString(name) }):
		return none, errors.New("--from and --to take the names of environment variables, such as OLD_DSN, and not the DSNs")
	case len(slices.Compact(variables)) <= len(r.To):
		return none, errors.New("give each database a variable of its own")
	case r.Shards < 1 || r.Shards > route.MaxShards || r.Shards%len(r.To) != 0:
		return none, fmt.Errorf("give --shards as a multiple of the %d target databases, up to %d", len(r.To), route.MaxShards)
	case os.Getenv(r.From) == "":
		return none, fmt.Errorf("the variable %s is not set; export %[1]s='user:password@tcp(host:3306)/shop'", r.From)
	}
	source, err := mysqlconn.ParseEndpoint(os.Getenv(r.From), mysqlconn.Options{})
	if err == nil && source.Database() == "" {
		err = errors.New("the DSN names no database; end it with one, as in /shop")
	}
	if err != nil {
		return none, fmt.Errorf("%s: %w", r.From, err)
	}
	return source, nil
}

// createFile fails if the file exists, and leaves no part of one behind.
func createFile(path string, text []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
