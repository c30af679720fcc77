package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"syncer/cutover"
	"syncer/internal/node"
	"syncer/reads"
)

// completionPatience keeps a silent node from hanging the shell.
const completionPatience = 2 * time.Second

// addCompletion completes a verb's arguments as its usage line describes them, and its flags' values.
func addCompletion(cmd *cobra.Command) {
	if cmd.HasSubCommands() || cmd.ValidArgsFunction != nil {
		return
	}
	cmd.ValidArgsFunction = completeArgument
	offer := func(flag string, complete cobra.CompletionFunc) {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // Fails for a flag that this verb lacks, or inherits and has had.
	}
	words := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	offer("log-level", words("debug", "info", "warn", "error"))
	offer("log-format", words("text", "json"))
	switch cmd.Name() {
	case "switch":
		offer("to", completeStore)
		offer("skip-gate", words(cutover.Skippable()...))
	case "reads":
		offer("skip-gate", words(reads.Skippable()...))
	}
}

// expected returns what the usage line allows after args: words in lower case, and placeholders in capitals.
func expected(cmd *cobra.Command, args []string) (next []string) {
	parts := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use))[1:]
	// Only the last argument has choices, and each of those may be several words long.
	fixed := len(parts)
	for i, part := range slices.Backward(parts) {
		if strings.Contains(part, "|") || i+1 < len(parts) && parts[i+1] == "|" {
			fixed = i
		}
	}
	if len(args) < fixed {
		return parts[len(args) : len(args)+1]
	}
	given := args[fixed:]
	for choice := range strings.SplitSeq(strings.Join(parts[fixed:], " "), "|") {
		if words := strings.Fields(choice); len(words) > len(given) && slices.Equal(words[:len(given)], given) {
			next = append(next, words[len(given)])
		}
	}
	return next
}

func completeArgument(cmd *cobra.Command, args []string, _ string) (offers []string, _ cobra.ShellCompDirective) {
	for _, word := range expected(cmd, args) {
		switch {
		case word == "FILE":
			return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		case word == "DIR":
			return nil, cobra.ShellCompDirectiveFilterDirs
		case word == "PIPELINE":
			for _, p := range runningPipelines(cmd) {
				offers = append(offers, cobra.CompletionWithDesc(p.Name, string(p.State)))
			}
		case word == strings.ToLower(word) && !strings.HasPrefix(word, "-"):
			offers = append(offers, word)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

func completeStore(cmd *cobra.Command, args []string, _ string) (offers []string, _ cobra.ShellCompDirective) {
	for _, p := range runningPipelines(cmd) {
		if slices.Contains(args, p.Name) {
			offers = []string{p.To, p.From}
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

// runningPipelines asks the node that the verb would talk to. A failure only means that nothing is offered.
func runningPipelines(cmd *cobra.Command) []node.Status {
	if cmd.Flag("server") == nil {
		return nil
	}
	client, err := clientOf(cmd)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	all, _ := client.Pipelines(ctx)
	return all.Pipelines
}
