GO ?= go

# RocksDB is built where its headers are, and the race detector runs where there is a C compiler.
C_COMPILER := $(shell $(GO) env CC)
CGO := $(shell [ "$$($(GO) env CGO_ENABLED)" = 1 ] && command -v $(firstword $(C_COMPILER)))
HASH := \#
ROCKSDB := $(if $(CGO),$(shell echo '$(HASH)include <rocksdb/c.h>' | $(C_COMPILER) $(CGO_CFLAGS) -E - >/dev/null 2>&1 && echo rocksdb))
RACE ?= $(if $(CGO),-race)
GIVEN_CFLAGS := $(CGO_CFLAGS)
ifdef ROCKSDB
export CGO_CFLAGS := -O2 '-I$(CURDIR)/engines/rocksdb/compat' $(GIVEN_CFLAGS)
endif

TOOL = $(GO) tool -modfile='$(CURDIR)/tools/go.mod'

.PHONY: build install uninstall dist test test-all soak lint bench bench-peers bench-databases cluster console generate clean

# The tags drop unused parts of Gin and gRPC.
BUILD = $(GO) build -trimpath -buildvcs=auto
TAGS = nomsgpack grpcnotrace

# RocksDB is a plugin, so that only those who use it load it; LINK=rocksdb links it in. All else is static.
build:
	CGO_ENABLED=0 $(BUILD) -tags '$(TAGS)' -o bin/ ./cmd/...
ifneq ($(ROCKSDB)$(LINK),)
	$(BUILD) -tags '$(TAGS) rocksdb' -o bin/ ./cmd/keelson-engine-rocksdb $(if $(LINK),./cmd/keelson)
else
	@echo "Built without RocksDB, which needs a C compiler and its headers (Debian: librocksdb-dev)."
endif

# INSTALL='sudo install' builds as you, and copies as root.
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
INSTALL ?= install

install: build
	$(INSTALL) -d '$(DESTDIR)$(PREFIX)/bin'
	$(INSTALL) -m 755 bin/keelson* '$(DESTDIR)$(PREFIX)/bin/'
	@case ":$$PATH:" in *:'$(PREFIX)/bin':*) ;; *) echo 'Add $(PREFIX)/bin to your PATH.' ;; esac

uninstall:
	cd cmd && for program in keelson keelson-engine-*; do rm -f '$(DESTDIR)$(PREFIX)/bin/'$$program; done

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
	  GOOS=$${platform%/*} GOARCH=$${platform#*/} CGO_ENABLED=0 $(BUILD) -tags '$(TAGS)' -ldflags='-s -w' -o dist/programs/ ./cmd/...; \
	  CGO_ENABLED=0 $(GO) run -trimpath ./deploy/archive dist/programs dist; \
	  rm -r dist/programs; \
	done

# The quick tier needs only Go. It leaves out ./tests, which starts whole processes, and what other packages skip under -short.
test:
	CGO_ENABLED=0 $(GO) test -trimpath -tags '$(TAGS)' -short -json $(TESTFLAGS) $$($(GO) list ./... | grep -v '/tests\(/\|$$\)') \
	  | CGO_ENABLED=0 $(GO) run -trimpath ./tests/report -skips=count

# Every test. SKIPS=fail turns a skipped one into a failure.
test-all:
	{ $(GO) test -tags '$(ROCKSDB)' $(RACE) -json -timeout 25m $(TESTFLAGS) ./...; \
	  $(GO) test -C benchmarks/load $(RACE) -json -count=1 ./...; \
	  CGO_CFLAGS="$(GIVEN_CFLAGS)" $(GO) test -C tests/shipping -json -count=1 -timeout 25m; } | $(GO) run ./tests/report -skips='$(SKIPS)'

# SOAKFLAGS='-seed N' repeats a run. See docs/guarantees.md for the rest.
soak:
	cd tests/robustness && $(GO) test -tags '$(ROCKSDB) soak' -run TestSoak -timeout 0 $(SOAKFLAGS)

lint:
	$(TOOL) golangci-lint run --build-tags 'soak,$(ROCKSDB)'
	cd benchmarks/load && $(TOOL) golangci-lint run
	cd tests/shipping && $(TOOL) golangci-lint run
	cd examples/pebble && $(TOOL) golangci-lint run
	cd plugins/enginepb/generate && $(TOOL) golangci-lint run

# The optional peers stay outside the checkout, so that every checkout finds them.
PEER_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/keelson-bench

# PEERS='consul spring' installs only those. Building r-nacos takes long.
bench-peers:
	benchmarks/load/fetch-peers.sh '$(PEER_DIR)' $(PEERS)

# Keelson beside etcd, and the peers that are installed. BENCHFLAGS adds flags of benchmarks/load, or overrides these.
bench: build
	$(GO) build -C benchmarks/load/etcd/server -o '$(CURDIR)/bin/bench/etcd' go.etcd.io/etcd/server/v3
	$(GO) build -C benchmarks/load -o '$(CURDIR)/bin/bench/load' .
	bin/bench/load --bin bin --etcd bin/bench/etcd --peer-dir '$(PEER_DIR)' \
	  --json bin/bench/results.json --charts bin/bench/charts --warm-up 500ms --duration 2s $(BENCHFLAGS)

# The database engines beside LevelDB, on servers that it starts and removes. See docs/databases.md.
bench-databases: build
	$(GO) build -C benchmarks/load -o '$(CURDIR)/bin/bench/load' .
	$(GO) run ./internal/testkit/dbserver/with benchmarks/databases.sh $(BENCHFLAGS)

cluster: build
	deploy/local-cluster.sh

# Rebuilds the console's committed files, and fetches what its tests need.
console:
	npm --prefix transport/console ci --ignore-scripts --no-audit --no-fund
	npm --prefix transport/console run --silent generate
	npm --prefix transport/console run --silent build

generate:
	$(GO) generate ./plugins/enginepb

clean:
	rm -rf bin dist
