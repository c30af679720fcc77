package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// The MySQL releases that can be installed on demand.
const (
	MySQL80        = "8.0.33"
	MySQL84        = "8.4.2"
	MySQL9         = "9.6.0"
	DefaultVersion = MySQL84
)

const (
	// binaryVariable names the mysqld to use.
	binaryVariable = "SYNCER_MYSQLD"
	// versionVariable names the release to use where the caller asks for none.
	versionVariable = "SYNCER_MYSQL_VERSION"
)

// mysqld is a server program that is known to be MySQL 8.0 or later.
type mysqld struct{ path, version string }

// findMySQL returns the named mysqld, or the one on PATH, or conda-forge's.
// When a version is asked for, a program of another version is passed over.
func findMySQL(ctx context.Context, version string) (mysqld, error) {
	if version == "" {
		version = os.Getenv(versionVariable)
	}
	suits := func(m mysqld) bool { return version == "" || m.version == version }

	var unfit error
	if path := os.Getenv(binaryVariable); path != "" {
		named, err := identify(ctx, path)
		if err != nil {
			return mysqld{}, fmt.Errorf("%s: %w; name a MySQL server, or unset it to have one installed", binaryVariable, err)
		}
		if suits(named) {
			return named, nil
		}
	} else if path, err := exec.LookPath("mysqld"); err == nil {
		var found mysqld
		if found, unfit = identify(ctx, path); unfit == nil && suits(found) {
			return found, nil
		}
	}
	if version == "" {
		version = DefaultVersion
	}
	installed, err := install(ctx, version)
	if err != nil {
		return mysqld{}, errors.Join(unfit, err)
	}
	return installed, nil
}

var supportedVersion = regexp.MustCompile(`\bVer ((?:[89]|[1-9]\d)\.\d+\.\d+)`)

func identify(ctx context.Context, path string) (mysqld, error) {
	out, err := exec.CommandContext(ctx, path, "--no-defaults", "--version").CombinedOutput()
	banner := strings.TrimSpace(string(out))
	if err != nil {
		return mysqld{}, fmt.Errorf("run %s --version: %w %s", path, err, banner)
	}
	if strings.Contains(banner, "MariaDB") {
		return mysqld{}, fmt.Errorf("%s is MariaDB, whose GTIDs and binlog differ from MySQL's", path)
	}
	match := supportedVersion.FindStringSubmatch(banner)
	if match == nil {
		return mysqld{}, fmt.Errorf("%s is not MySQL 8.0 or later: it calls itself %q", path, banner)
	}
	return mysqld{path: path, version: match[1]}, nil
}

// install puts conda-forge's build into the user's cache, unless it is there.
func install(ctx context.Context, version string) (mysqld, error) {
	prefix, err := cached(ctx, "mysql-"+version, func(prefix string) error {
		installer, found := findInstaller()
		if !found {
			return fmt.Errorf("no MySQL server found, and nothing to install one with; do one of these:\n"+
				"  - put micromamba, mamba or conda on PATH, and mysql-server %s is installed from conda-forge into %s\n"+
				"  - install MySQL 8.0, 8.4 or 9.x (not MariaDB), and put its mysqld on PATH or name it in %s",
				version, prefix, binaryVariable)
		}
		fmt.Fprintf(os.Stderr, "installing MySQL %s from conda-forge into %s\n", version, prefix)
		if err := installPackage(ctx, installer, prefix, "mysql-server="+version); err != nil {
			return fmt.Errorf("install MySQL %s (or name your own mysqld in %s): %w", version, binaryVariable, err)
		}
		return nil
	})
	if err != nil {
		return mysqld{}, err
	}
	return mysqld{path: filepath.Join(prefix, "bin", "mysqld"), version: version}, nil
}

func installPackage(ctx context.Context, installer, prefix, spec string) error {
	cmd := exec.CommandContext(ctx, installer, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", spec)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func findInstaller() (path string, found bool) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}
