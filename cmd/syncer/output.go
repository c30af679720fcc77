package main

import (
	"encoding/json"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// addJSONFlag offers --json on a verb that prints through report.
func addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("json", false, "print the result as JSON")
}

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

// report prints a verb's result to stdout: as one line of JSON under --json,
// and otherwise by calling text.
func report[T any](cmd *cobra.Command, result T, text func(io.Writer)) error {
	if !wantsJSON(cmd) {
		text(cmd.OutOrStdout())
		return nil
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

func newColumns(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// answer is report for a verb whose result can be a no, which then ends it with exitNo.
func answer[T any](cmd *cobra.Command, result T, no bool, text func(io.Writer)) error {
	if err := report(cmd, result, text); err != nil || !no {
		return err
	}
	return exitWith(exitNo, nil)
}
