# ARGS go to the command behind a target: make bench ARGS='-workloads copy'

# The test that runs pt-online-schema-change is built where that is installed, and always in CI.
# Likewise kcat reads the topics; without it, franz-go does. And chromium drives the console.
TAGS ?= $(if $(shell command -v pt-online-schema-change),percona),$(if $(shell command -v kcat),kcat),$(if $(shell command -v chromium),chromium)

.PHONY: test race lint soak bench check release

# Never cached: the tests depend on servers and programs that Go cannot see.
test:
	go test -count=1 -timeout 40m -tags '$(TAGS)' $(ARGS) ./...

# The tests then build syncer with the race detector too.
race:
	go test -count=1 -timeout 2h -race -tags '$(TAGS)' $(ARGS) ./...

soak:
	go test -count=1 -timeout 3h -p 1 -tags 'soak,$(TAGS)' $(ARGS) ./...

bench:
	go run ./cmd/bench $(ARGS)

lint:
	go mod tidy -diff
	go vet -tags soak,percona,kcat,chromium ./...
	.ci/golangci-lint run

check: lint test

release:
	deploy/release.sh
