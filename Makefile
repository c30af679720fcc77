# ARGS go to the command behind a target: make bench ARGS='-workloads copy'

.PHONY: test lint soak bench check

# Never cached: the tests depend on servers and programs that Go cannot see.
test:
	go test -count=1 -timeout 20m $(ARGS) ./...

soak:
	go test -count=1 -timeout 3h -p 1 -tags soak $(ARGS) ./...

bench:
	go run ./cmd/bench $(ARGS)

lint:
	go mod tidy -diff
	go vet -tags soak ./...
	.ci/golangci-lint run

check: lint test
