package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// OpenSearchVersion is the release that is installed on demand.
const OpenSearchVersion = "3.5.0"

const (
	// searchVariable gives the URL of a running Elasticsearch or OpenSearch to use instead.
	searchVariable = "SYNCER_TEST_ELASTICSEARCH"
	// nobody is who OpenSearch runs as when we are root, which it refuses to be.
	nobody = 65534
	// rootCache takes the place of root's own cache, which nobody could enter.
	rootCache = "/var/cache"
)

// SearchOptions describe a server. The zero value is a small one that starts quickly.
type SearchOptions struct {
	// Tuned gives it a heap of 2 GB and the optimising compiler, as a benchmark needs.
	Tuned bool
}

// Search is a throwaway OpenSearch without security, or the cluster that the environment names.
type Search struct {
	SearchClient
	workspace *Workspace // nil if the server is not ours
	process   *Process
}

// StartSearch returns a server that takes requests. The caller must Stop it.
func StartSearch(ctx context.Context, options SearchOptions) (*Search, error) {
	if url := os.Getenv(searchVariable); url != "" {
		return &Search{SearchClient: SearchClient{strings.TrimSuffix(url, "/")}}, nil
	}
	prefix, err := installOpenSearch(ctx)
	if err != nil {
		return nil, err
	}
	s := new(Search)
	if s.workspace, err = NewWorkspace("opensearch"); err != nil {
		return nil, err
	}
	if err = s.launch(prefix, options); err == nil {
		err = s.await(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func installOpenSearch(ctx context.Context) (string, error) {
	root, err := os.UserCacheDir()
	if os.Geteuid() == 0 {
		root, err = rootCache, nil
	}
	if err != nil {
		return "", fmt.Errorf("find the cache directory: %w", err)
	}
	return cachedIn(ctx, root, "opensearch-"+OpenSearchVersion, func(prefix string) error {
		installer, found := findInstaller()
		if !found {
			return fmt.Errorf("nothing to install OpenSearch with; do one of these:\n"+
				"  - put micromamba, mamba or conda on PATH, and opensearch %s is installed from conda-forge into %s\n"+
				"  - give the URL of a running Elasticsearch or OpenSearch in %s", OpenSearchVersion, prefix, searchVariable)
		}
		fmt.Fprintf(os.Stderr, "installing OpenSearch %s from conda-forge into %s\n", OpenSearchVersion, prefix)
		if err := installPackage(ctx, installer, prefix, "opensearch="+OpenSearchVersion); err != nil {
			return fmt.Errorf("install OpenSearch (or name a running one in %s): %w", searchVariable, err)
		}
		return os.MkdirAll(filepath.Join(prefix, "libexec", "opensearch", "plugins"), 0o755)
	})
}

func (s *Search) path(name string) string { return filepath.Join(s.workspace.Dir, name) }

const searchLogging = `appender.console.type = Console
appender.console.name = console
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
`

// launch starts Java itself, which saves the three runs of it that the start script makes first.
func (s *Search) launch(prefix string, options SearchOptions) error {
	home := filepath.Join(prefix, "libexec", "opensearch")
	settings := fmt.Sprintf(`{discovery.type: single-node, network.host: 127.0.0.1, http.port: 0, transport.port: 0, node.portsfile: true,
path.data: %q, path.logs: %q, cluster.routing.allocation.disk.threshold_enabled: false}`, s.path("data"), s.path("logs"))
	for _, dir := range []string{"", "config", "tmp"} {
		if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
			return err
		}
		if os.Geteuid() == 0 {
			s.workspace.user = &syscall.Credential{Uid: nobody, Gid: nobody}
			if err := os.Chown(s.path(dir), nobody, nobody); err != nil {
				return err
			}
		}
	}
	for name, text := range map[string]string{"opensearch.yml": settings, "log4j2.properties": searchLogging} {
		if err := os.WriteFile(s.path("config/"+name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	size := []string{"-Xms512m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=128m"}
	if options.Tuned {
		size = []string{"-Xms2g", "-Xmx2g", "-XX:+UseG1GC", "--add-modules=jdk.incubator.vector"}
	}
	args := slices.Concat(size, []string{"-XX:-UsePerfData", "-javaagent:" + filepath.Join(home, "agent", "opensearch-agent.jar"),
		"-Djava.io.tmpdir=" + s.path("tmp"), "-Djava.locale.providers=SPI,CLDR", "-Dlog4j2.disable.jmx=true", "-Dio.netty.noUnsafe=true",
		"-Dopensearch.path.home=" + home, "-Dopensearch.path.conf=" + s.path("config"), "-Dopensearch.distribution.type=tar", "-Dopensearch.bundled_jdk=false",
		"-cp", filepath.Join(home, "lib", "*"), "org.opensearch.bootstrap.OpenSearch"})
	var err error
	s.process, err = s.workspace.Start(s.path("opensearch.log"), filepath.Join(prefix, "lib", "jvm", "bin", "java"), args, nil)
	return err
}

func (s *Search) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*startTimeout)
	defer cancel()
	for {
		if ports, err := os.ReadFile(s.path("logs/http.ports")); err == nil {
			s.URL = "http://" + strings.TrimSpace(string(ports))
			if s.Call(ctx, "GET", "/_cluster/health?wait_for_status=yellow", "", nil) == nil {
				return nil
			}
		}
		select {
		case <-s.process.Done():
			printed, _ := os.ReadFile(s.path("opensearch.log"))
			return fmt.Errorf("OpenSearch ended while starting (%s):\n%s", s.process.Wait(), printed)
		case <-ctx.Done():
			return fmt.Errorf("start OpenSearch: %w", ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// PID returns the id of the server's process, or zero if it is not ours.
func (s *Search) PID() int {
	if s.process == nil {
		return 0
	}
	return s.process.PID()
}

// Stop ends a server of ours, and removes its files.
func (s *Search) Stop() {
	if s.process != nil {
		s.process.Kill()
	}
	if s.workspace != nil {
		s.workspace.Close()
	}
}
