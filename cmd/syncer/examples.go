package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// examples holds what each verb's help shows. A test parses every line.
var examples = map[string][]string{
	"syncer": {"syncer demo", "syncer init pipeline.yaml", "syncer check pipeline.yaml", "syncer run pipeline.yaml"},

	"syncer demo":  {"syncer demo", "syncer demo --rows 20000", "syncer demo --fan-out"},
	"syncer init":  {"export OLD_DSN='user:password@tcp(host:3306)/shop'", "syncer init pipeline.yaml --to SHARD0_DSN,SHARD1_DSN"},
	"syncer check": {"syncer check pipeline.yaml", "syncer check pipeline.yaml --json"},
	"syncer plan":  {"syncer plan pipeline.yaml", "syncer plan pipeline.yaml --sample 1000000 --json"},
	"syncer route": {"syncer route pipeline.yaml new orders 42 -7 18446744073709551615"},

	"syncer run": {
		"syncer run pipeline.yaml",
		"syncer run pipeline.yaml --once  # catch up, then exit",
		"syncer run pipeline.yaml --credentials creds/member --node a --raft 10.0.0.1:7421 --peers a=10.0.0.1:7421,b=10.0.0.2:7421,c=10.0.0.3:7421",
	},
	"syncer status":       {"syncer status", "syncer status reshard --watch", "syncer status --server https://10.0.0.1:7420 --credentials creds/operators/admin"},
	"syncer wait":         {"syncer wait reshard", "syncer wait reshard --timeout 10m"},
	"syncer pause":        {"syncer pause reshard"},
	"syncer resume":       {"syncer resume reshard"},
	"syncer rate":         {"syncer rate reshard 5000", "syncer rate reshard default  # back to the file's limit"},
	"syncer ddl":          {"syncer ddl reshard  # show what is held", "syncer ddl reshard apply"},
	"syncer recopy":       {"syncer recopy reshard", "syncer recopy reshard orders  # only this table"},
	"syncer dead-letters": {"syncer dead-letters search", "syncer dead-letters search replay"},

	"syncer verify":      {"syncer verify reshard", "syncer verify reshard --recent --within 10m", "syncer verify reshard --repair"},
	"syncer differences": {"syncer differences reshard", "syncer differences reshard --acknowledge"},
	"syncer kept":        {"syncer kept pipeline.yaml reshard --table orders --within 1h"},

	"syncer reads":  {"syncer reads reshard  # the share and the gates", "syncer reads reshard next --allow 7,42", "syncer reads reshard off"},
	"syncer arm":    {"syncer arm reshard"},
	"syncer disarm": {"syncer disarm reshard"},
	"syncer switch": {"syncer switch reshard --to new --dry-run", "syncer switch reshard --to new  # cut over", "syncer switch reshard --to old  # roll back"},
	"syncer finish": {"syncer finish reshard"},

	"syncer cluster":          {"syncer cluster", "syncer cluster handover b"},
	"syncer cluster list":     {"syncer cluster list --json"},
	"syncer cluster add":      {"syncer cluster add d=10.0.0.4:7421"},
	"syncer cluster remove":   {"syncer cluster remove c"},
	"syncer cluster handover": {"syncer cluster handover", "syncer cluster handover b"},
	"syncer cluster recover":  {"syncer cluster recover --data /var/lib/syncer  # say what it would do", "syncer cluster recover --data /var/lib/syncer --yes"},
	"syncer credentials":      {"syncer credentials creds --host 10.0.0.1,10.0.0.2,10.0.0.3", "syncer credentials creds --operator alice  # add a person later"},
	"syncer audit":            {"syncer audit", "syncer audit --json"},

	"syncer schema":     {"syncer schema > pipeline.schema.json", "# and begin the file with: # yaml-language-server: $schema=pipeline.schema.json"},
	"syncer completion": {"mkdir -p ~/.local/share/bash-completion/completions", "syncer completion bash > ~/.local/share/bash-completion/completions/syncer"},
	"syncer version":    {"syncer version", "syncer version --json"},
}

func addExamples(cmd *cobra.Command) {
	if lines := examples[cmd.CommandPath()]; lines != nil {
		cmd.Example = "  " + strings.Join(lines, "\n  ")
	}
}
