# make test | test-beam | build-tests | lint | example WORK=dir | bench-worker WORK=dir,
# each with PREFIX=an installed rangeio

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
GO ?= go
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
EXAMPLE := ../../examples/go
BENCH := ../../benches/go
TESTS := ../../tests

export PKG_CONFIG_PATH := $(abspath $(LIBDIR))/pkgconfig
# Go's build cache sees these flags, but not the installed header or where pkg-config leads.
export CGO_CPPFLAGS := -DRANGEIO_HEADER_SUM=$(firstword $(shell cksum < "$(PREFIX)/include/rangeio.h"))
export CGO_LDFLAGS := -Wl,-rpath,$(abspath $(LIBDIR))

OUT = $(abspath $(or $(WORK),$(error set WORK to a folder)))

.PHONY: test test-released test-beam build-tests lint example bench-worker

# Cached results would outlast a change to the library, hence -count.
test: test-released
	$(GO) test -count=1 -timeout=5m -race ./...
	$(GO) test -count=1 -timeout=5m ./internal/leaks
	CGO_ENABLED=0 $(GO) build . 2>&1 | sed 1d | head -n 1 | grep rangeio_needs_cgo

test-released:
	$(GO) run ./internal/surface . arrowio beamio | $(TESTS)/released/compare go

# Only the packages that do not import Beam run under the race detector, which would compile all of Beam again.
test-beam:
	cd beamio && $(GO) test -count=1 -timeout=5m -race ./internal/...
	cd beamio && $(GO) test -count=1 -timeout=5m .

# Fills Go's build cache, so that the tests can later run beside others without compiling.
build-tests:
	$(GO) list -export -deps -test -race ./... > /dev/null
	cd beamio && $(GO) list -export -deps -test -race ./internal/... > /dev/null
	cd beamio && $(GO) list -export -deps -test . > /dev/null

lint:
	@unformatted=$$("$$($(GO) env GOROOT)/bin/gofmt" -l . $(EXAMPLE) $(BENCH)) && [ -z "$$unformatted" ] || \
		{ echo "gofmt would change: $$unformatted"; exit 1; }
	for module in . beamio $(EXAMPLE) $(BENCH); do \
		(cd $$module && $(GO) mod tidy -diff && $(GO) vet ./... && $(GO) run $(STATICCHECK) ./...) || exit 1; \
	done

# Runs the set-up in docs/using/go.md, but with the library that is installed already. Its checkout holds only the binding,
# as `go get` would fetch it, and the example.
example: RANGEIO = $(OUT)/go-checkout
example:
	rm -rf "$(RANGEIO)" "$(OUT)/go-user" "$(OUT)/go-example"
	mkdir -p "$(RANGEIO)/bindings" "$(RANGEIO)/examples" "$(OUT)/go-user"
	cp -R . "$(RANGEIO)/bindings/go"
	cp -R $(EXAMPLE) ../../examples/trips.avro "$(RANGEIO)/examples/"
	$(TESTS)/manual/block docs/using/go.md sh 1 | \
		sed '/^make /d; s|$$HOME/.local/lib|$(abspath $(LIBDIR))|; s|^go |$(GO) |' > "$(OUT)/go-user/set-up"
	cd "$(OUT)/go-user" && unset PKG_CONFIG_PATH CGO_LDFLAGS && RANGEIO="$(RANGEIO)" sh -eu set-up > printed
	grep -qx '3 University' "$(OUT)/go-user/printed"
	mv "$(OUT)/go-user/trips/trips" "$(OUT)/go-example"

bench-worker:
	rm -f "$(OUT)/go-worker"
	cd $(BENCH) && $(GO) build -o "$(OUT)/go-worker" .
