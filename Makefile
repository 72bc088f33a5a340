# Go builds every tool into bin/ at the version pinned under tools/. Python, for
# lint and bench only, comes from conda-forge into .cache/.

SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:

BIN := $(CURDIR)/bin
KERNEL_GENERATOR := internal/kernel/gen
CONCURRENT_PACKAGES := ./coordinator/... ./worker/... ./client/... ./internal/engine/... ./internal/cluster/...
LINT_ENV := .cache/python-lint
BENCH_ENV := .cache/python-bench

# make bench SUITES="a b" runs bench/suites/a.py and b.py; the default is all.
SUITES ?=
BENCH_FLAGS ?=

.PHONY: build test race cross lint lint-go lint-proto lint-python \
	generate check-generated check-tidy bench tools

build:
	CGO_ENABLED=0 go build -o bin/geospec ./cmd/geospec

test:
	go test ./...

race:
	go test -race $(CONCURRENT_PACKAGES)

cross:
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...

lint: lint-go lint-proto lint-python

lint-go: bin/golangci-lint
	@unformatted=$$(gofmt -l $$(find . -name '.?*' -prune -o -name '*.go' -print)); \
	if [[ -n $$unformatted ]]; then echo "Run gofmt -w on:" $$unformatted >&2; exit 1; fi
	go vet ./...
	go vet -C $(KERNEL_GENERATOR) ./...
	bin/golangci-lint run ./...
	cd $(KERNEL_GENERATOR) && "$(BIN)/golangci-lint" run ./...

lint-proto: bin/buf
	bin/buf lint
	bin/buf format --diff --exit-code

lint-python: $(LINT_ENV)/ready
	$(LINT_ENV)/bin/ruff check .
	$(LINT_ENV)/bin/ruff format --check .
	$(LINT_ENV)/bin/python -m mypy --strict .

generate: bin/buf bin/protoc-gen-go bin/protoc-gen-go-grpc
	PATH="$(BIN):$$PATH" bin/buf generate
	go generate ./internal/kernel

# Checksums, unlike git diff, also work in a tree with uncommitted changes.
CHECKSUMS := find proto internal/kernel -type f -exec cksum {} + | sort -k3

check-generated:
	@before=$$($(CHECKSUMS)); \
	$(MAKE) --no-print-directory generate; \
	diff <(echo "$$before") <($(CHECKSUMS)) || \
		{ echo "Generated code was out of date: commit the files above." >&2; exit 1; }

check-tidy:
	go mod tidy -diff
	go mod tidy -C $(KERNEL_GENERATOR) -diff

bench: build $(BENCH_ENV)/ready
	@$(BENCH_ENV)/bin/python -m bench $(BENCH_FLAGS) $(SUITES)

tools: bin/buf bin/golangci-lint bin/grpcurl bin/protoc-gen-go bin/protoc-gen-go-grpc

bin/protoc-gen-go bin/protoc-gen-go-grpc: tools/protoc/go.mod tools/protoc/go.sum
	go build -C tools/protoc -o "$(BIN)/" tool

bin/buf bin/golangci-lint bin/grpcurl: bin/%: tools/%/go.mod tools/%/go.sum
	go build -C tools/$* -o "$(BIN)/" tool

.cache/python-%/ready: tools/python/%.txt
	@command -v micromamba >/dev/null || \
		{ echo "This target needs Python packages from conda-forge: put micromamba on PATH." >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --yes --prefix "$(CURDIR)/$(@D)" --override-channels --channel conda-forge --file $<
	touch $@
