package main

import (
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
			"Give keys as the application sees them: numbers in decimal, text in UTF-8, an ENUM as its label.\n" +
			"For a route over several columns, put commas between their values.",
		DisableFlagParsing: true, // parseKeyArguments does it
	}
	addJSONFlag(cmd)
	var form keyForm
	cmd.Flags().BoolVar(&form.hex, "hex", false, "read each key as hexadecimal bytes, for a binary column")
	cmd.Flags().BoolVar(&form.gene, "gene", false, "read each key as an id that carries a gene")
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
		result, err := placeKeys(args[0], args[1], args[2], args[3:], form)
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

func placeKeys(path, storeName, table string, keys []string, form keyForm) (result routeResult, err error) {
	file, err := config.Load(path)
	if err != nil {
		return result, err
	}
	store, ok := file.Stores[storeName]
	if !ok {
		return result, fmt.Errorf("%s has no store %q; %s", path, storeName, suggest.Fix(storeName, slices.Sorted(maps.Keys(file.Stores))))
	}
	if len(store.MySQL) == 0 {
		return result, fmt.Errorf("store %s is not MySQL, so it has no shards", storeName)
	}
	layout := store.Layout(table)
	if layout == nil {
		return result, fmt.Errorf("store %s has no table %q; %s", storeName, table, suggest.Fix(table, store.Tables()))
	}
	for _, key := range keys {
		first, last, err := form.shards(layout, key)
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

// keyForm says how the keys on the command line are to be read.
type keyForm struct{ hex, gene bool }

func (f keyForm) shards(layout *route.Layout, key string) (first, last int, err error) {
	switch {
	case f.gene:
		first, err = locateGene(layout, key)
	case layout.Broadcast():
		return 0, len(layout.Shards()) - 1, nil
	default:
		first, err = f.locate(layout, key)
	}
	return first, first, err
}

func (f keyForm) locate(layout *route.Layout, key string) (int, error) {
	var keys []route.Key
	for _, text := range strings.SplitN(key, ",", max(1, len(layout.Columns()))) {
		if f.hex {
			raw, err := hex.DecodeString(strings.TrimPrefix(text, "0x"))
			if err != nil {
				return 0, fmt.Errorf("the key %q is not pairs of hexadecimal digits", text)
			}
			text = string(raw)
		}
		keys = append(keys, route.String(text))
	}
	return layout.Locate(keys...)
}

func locateGene(layout *route.Layout, text string) (int, error) {
	id, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the id %q is not an unsigned integer", text)
	}
	shard, err := layout.LocateGene(id)
	if err != nil {
		return 0, fmt.Errorf("%d: %w; see the gene of the table's layout, or give the shard key", id, err)
	}
	return shard, nil
}

func (r routeResult) print(w io.Writer) {
	table := newColumns(w)
	fmt.Fprintln(table, "KEY\tSHARD\tSERVER\tTABLE")
	for _, p := range r.Routes {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s.%s\n", p.Key, p.Shard, p.Address, p.Database, p.Table)
	}
	table.Flush()
}
