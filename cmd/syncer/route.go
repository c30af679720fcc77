package main

import (
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"syncer/internal/config"
	"syncer/internal/suggest"
	"syncer/route"
)

// placedKey is one table that holds the rows of a key. A key of a broadcast
// table has one in each database.
type placedKey struct {
	Key      string `json:"key"`
	Shard    int    `json:"shard"`
	Entry    string `json:"entry"` // the name of the store's mysql entry
	Address  string `json:"address"`
	Database string `json:"database"`
	Table    string `json:"table"`
}

type routeResult struct {
	Routes []placedKey `json:"routes"`
}

func newRouteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "route FILE STORE TABLE KEY...",
		Short: "Print where each key lives, to hold against the application's own router",
		Long: "Print the database and table of each shard key, without connecting to anything.\n" +
			"Give keys as the application sees them: numbers in decimal, text in UTF-8, an ENUM as its label.",
		Example:            "  syncer route pipeline.yaml new orders 42 -7 18446744073709551615",
		DisableFlagParsing: true, // parseKeyArguments does it
	}
	addJSONFlag(cmd)
	inHex := cmd.Flags().Bool("hex", false, "read each key as hexadecimal bytes, for a binary column")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := parseKeyArguments(cmd, args)
		if err != nil {
			return exitWith(exitUsage, err)
		}
		if cmd.Flags().Changed("help") {
			return cmd.Help()
		}
		if len(args) < 4 {
			return exitWith(exitUsage, fmt.Errorf("usage: %s", cmd.UseLine()))
		}
		result, err := placeKeys(args[0], args[1], args[2], args[3:], *inHex)
		if err != nil {
			return exitWith(exitUsage, err)
		}
		return report(cmd, result, result.print)
	}
	return cmd
}

var negativeNumber = regexp.MustCompile(`^-\d`)

// parseKeyArguments parses flags without taking a negative key for one.
func parseKeyArguments(cmd *cobra.Command, args []string) ([]string, error) {
	const shield = "\x00" // No real argument contains it.
	shielded := make([]string, len(args))
	for i, arg := range args {
		shielded[i] = negativeNumber.ReplaceAllString(arg, shield+"$0")
	}
	cmd.DisableFlagParsing = false
	if err := cmd.ParseFlags(shielded); err != nil {
		return nil, fmt.Errorf("%w; put -- before keys that start with a dash", err)
	}
	args = cmd.Flags().Args()
	for i, arg := range args {
		args[i] = strings.TrimPrefix(arg, shield)
	}
	return args, nil
}

func placeKeys(path, storeName, table string, keys []string, inHex bool) (result routeResult, err error) {
	file, err := config.Load(path)
	if err != nil {
		return result, err
	}
	store, ok := file.Stores[storeName]
	if !ok {
		return result, fmt.Errorf("%s has no store %q; %s", path, storeName, suggest.Fix(storeName, slices.Sorted(maps.Keys(file.Stores))))
	}
	layout := store.Layout(table)
	if layout == nil {
		return result, fmt.Errorf("store %s has no table %q; %s", storeName, table, suggest.Fix(table, store.Tables()))
	}
	for _, key := range keys {
		first, last, err := shardsOfKey(layout, key, inHex)
		if err != nil {
			return result, err
		}
		for number := first; number <= last; number++ {
			shard := layout.Shards()[number]
			db := store.MySQL[shard.Database]
			result.Routes = append(result.Routes, placedKey{
				Key: key, Shard: number, Entry: db.Name, Address: db.Endpoint.Addr(), Database: db.Endpoint.Database(), Table: shard.Table,
			})
		}
	}
	return result, nil
}

func shardsOfKey(layout *route.Layout, key string, inHex bool) (first, last int, err error) {
	if layout.Broadcast() {
		return 0, len(layout.Shards()) - 1, nil
	}
	text := []byte(key)
	if inHex {
		if text, err = hex.DecodeString(strings.TrimPrefix(key, "0x")); err != nil {
			return 0, 0, fmt.Errorf("the key %q is not pairs of hexadecimal digits", key)
		}
	}
	first, err = layout.Locate(route.Bytes(text))
	return first, first, err
}

func (r routeResult) print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KEY\tSHARD\tSERVER\tTABLE")
	for _, p := range r.Routes {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s.%s\n", p.Key, p.Shard, p.Address, p.Database, p.Table)
	}
	_ = table.Flush()
}
