# make test | test-beam | lint | example WORK=dir | bench-worker WORK=dir, each with PREFIX=an installed rangeio

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
GO ?= go
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
EXAMPLE := ../../examples/go
BENCH := ../../benches/go
MODULE := github.com/rangeio/rangeio/bindings/go

export PKG_CONFIG_PATH := $(abspath $(LIBDIR))/pkgconfig
# Go's build cache sees these flags, but not the installed header or where pkg-config leads.
export CGO_CPPFLAGS := -DRANGEIO_HEADER_SUM=$(firstword $(shell cksum < "$(PREFIX)/include/rangeio.h"))
export CGO_LDFLAGS := -Wl,-rpath,$(abspath $(LIBDIR))

OUT = $(abspath $(or $(WORK),$(error set WORK to a folder)))

.PHONY: test test-beam lint example bench-worker

# Cached results would outlast a change to the library, hence -count.
test:
	$(GO) test -count=1 -timeout=5m -race ./...
	$(GO) test -count=1 -timeout=5m ./internal/leaks

# Only the packages that do not import Beam run under the race detector, which would compile all of Beam again.
test-beam:
	cd beamio && $(GO) test -count=1 -timeout=5m -race ./internal/...
	cd beamio && $(GO) test -count=1 -timeout=5m .

lint:
	@unformatted=$$("$$($(GO) env GOROOT)/bin/gofmt" -l . $(EXAMPLE) $(BENCH)) && [ -z "$$unformatted" ] || \
		{ echo "gofmt would change: $$unformatted"; exit 1; }
	for module in . beamio $(EXAMPLE) $(BENCH); do \
		(cd $$module && $(GO) mod tidy -diff && $(GO) vet ./... && $(GO) run $(STATICCHECK) ./...) || exit 1; \
	done

# The binding is copied alone, as `go get` would fetch it.
example:
	rm -rf "$(OUT)/go-binding" "$(OUT)/go-module" "$(OUT)/go-example"
	mkdir -p "$(OUT)"
	cp -R . "$(OUT)/go-binding"
	cp -R $(EXAMPLE) "$(OUT)/go-module"
	cd "$(OUT)/go-module" && $(GO) mod edit -replace $(MODULE)=../go-binding && $(GO) build -o ../go-example .

bench-worker:
	rm -f "$(OUT)/go-worker"
	cd $(BENCH) && $(GO) build -o "$(OUT)/go-worker" .
