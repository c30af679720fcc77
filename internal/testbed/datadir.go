package testbed

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// createDataDir fills dir with an empty server's files. Initialising takes
// seconds, so it is done once for each program and copied from the cache.
func (m mysqld) createDataDir(ctx context.Context, dir string, flags []string) error {
	flags = slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return !fixedAtInitialisation(flag) })
	key := sha256.Sum256(fmt.Append(nil, m.path, flags))
	template, err := cached(ctx, fmt.Sprintf("datadir-%s-%x", m.version, key[:4]), func(template string) error {
		args := slices.Concat(baseFlags(template), quickFlags, flags, []string{"--initialize-insecure"})
		if out, err := exec.CommandContext(ctx, m.path, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("initialise a data directory with %s: %w\n%s", m.path, err, out)
		}
		return os.Remove(filepath.Join(template, identityFile))
	})
	if err != nil {
		return err
	}
	return os.CopyFS(dir, os.DirFS(template))
}

func fixedAtInitialisation(flag string) bool {
	name, _, _ := strings.Cut(strings.ReplaceAll(flag, "_", "-"), "=")
	return name == "--lower-case-table-names" || name == "--innodb-page-size"
}

// baseFlags start every command line: --no-defaults has to come first.
func baseFlags(dataDir string) []string {
	flags := []string{"--no-defaults", "--datadir=" + dataDir, "--loose-mysqlx=OFF", "--secure-file-priv=NULL"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return flags
}

// quickFlags keep commits safe from a killed server, but not from a power cut.
var quickFlags = []string{
	"--sync-binlog=0",
	"--innodb-flush-log-at-trx-commit=2",
	"--innodb-flush-method=nosync",
	"--innodb-doublewrite=OFF",
	"--innodb-use-native-aio=OFF",
	"--innodb-log-writer-threads=OFF",
	"--innodb-buffer-pool-dump-at-shutdown=OFF",
	"--loose-innodb-redo-log-capacity=32M",
}
