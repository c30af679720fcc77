version: "2"

run:
  build-tags: [soak, percona, chromium]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - exhaustive
    - govet
    - ineffassign
    - misspell
    - nilnesserr
    - noctx
    - nolintlint
    - rowserrcheck
    - staticcheck
    - unconvert
    - unused
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        adapters:
          files: ["**/internal/engine/*.go", "**/internal/engine/*/*.go", "**/internal/node/*.go", "**/verify/*.go", "**/election/*.go", "!$test"]
          deny:
            - {pkg: syncer/source/, desc: &adapters cmd/syncer hands in the adapters that internal/ends chooses}
            - {pkg: syncer/sink/mysql, desc: *adapters}
            - {pkg: syncer/sink/kafka, desc: *adapters}
            - {pkg: syncer/sink/elastic, desc: *adapters}
            - {pkg: syncer/internal/ends, desc: *adapters}
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Close, Flush and printing are the calls whose errors may go unchecked.
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
