# make demo | test | lint | install [PREFIX=/usr/local] [LIBDIR=...] [DESTDIR=...] [FEATURES=...] | header | bench

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# Tests use `debug`: optimised, with debug assertions, on the dependencies that `cargo test` has built.
PROFILE ?= release
FEATURES ?= cloud kafka pubsublite
CARGO ?= cargo
# Our variables must not reach the makefiles of OpenSSL and librdkafka, which use the same names.
RUN_CARGO := env -u MAKEFLAGS -u MFLAGS -u PREFIX -u LIBDIR -u DESTDIR $(CARGO)

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ABI := $(shell sed -n 's/.*define RANGEIO_ABI_VERSION //p' include/rangeio.h)
TARGET := $(or $(CARGO_TARGET_DIR),target)
OUT := $(TARGET)/$(PROFILE)
# An installation inside the build folder, which the examples, tests and benchmarks build against.
STAGE := $(abspath $(OUT)/stage)
SEALED := $(OUT)/librangeio-sealed.a
BENCH := $(TARGET)/bench
VENV := $(abspath $(TARGET)/venv)
WARNINGS := -Wall -Wextra -Wpedantic -Werror

ifeq ($(shell uname),Darwin)
SHARED := librangeio.dylib
SONAME := librangeio.$(ABI).dylib
SHARED_FLAGS = -Wl,-install_name,@rpath/$(SONAME),-exported_symbol,'_rangeio_*',-dead_strip,-force_load,"$(SEALED)"
STATIC_LIBS := -liconv -lm -framework Security -framework CoreFoundation
else
SHARED := librangeio.so
SONAME := librangeio.so.$(ABI)
# Never unloaded, because threads for object stores outlive the calls that start them.
SHARED_FLAGS = -Wl,-soname,$(SONAME),-z,nodelete,-z,defs,-z,relro,-z,now,--gc-sections \
	-Wl,--whole-archive "$(SEALED)" -Wl,--no-whole-archive
STATIC_LIBS := -lpthread -lm -ldl
VALGRIND ?= valgrind --quiet --error-exitcode=1 --leak-check=full --fair-sched=yes --suppressions=tests/c/valgrind.supp
endif

# Targets name their tools first, so that a missing one is explained before a long build.
NEED := @packaging/need
BUILD_TOOLS := "$(CARGO)" "$(CC)" $(if $(filter kafka,$(FEATURES)),"$(CXX)" perl)
JAVA_TOOLS := javac mvn
GO_TOOLS := go pkg-config
TOOLS_c := pkg-config $(firstword $(VALGRIND))
TOOLS_cpp := "$(CXX)" $(firstword $(VALGRIND))
TOOLS_java := $(JAVA_TOOLS)
TOOLS_go := $(GO_TOOLS)
TOOLS_beam := $(JAVA_TOOLS) $(GO_TOOLS)
TOOLS_outside := $(TOOLS_beam) "$(CXX)" cmake git

CARGO_FLAGS := --locked --profile $(subst debug,dev,$(PROFILE)) --features "$(FEATURES)"
STAGED := -I"$(STAGE)/include" -L"$(STAGE)/lib" -Wl,-rpath,"$(STAGE)/lib" -lrangeio -pthread

.PHONY: all library command install install-library stage demo header lint bench
.PHONY: test test-tools test-rust test-cloud test-kafka test-lite
.NOTPARALLEL:

all: library command

# Built alone, because link-time optimisation is dropped beside an rlib. Cargo's own shared library would also export
# the C functions of dependencies.
library:
	$(NEED) $(BUILD_TOOLS)
	$(RUN_CARGO) rustc $(CARGO_FLAGS) --lib --crate-type staticlib \
		$(if $(filter debug,$(PROFILE)),-- -C opt-level=2 -C debug-assertions)
	[ "$(OUT)/$(SHARED)" -nt "$(OUT)/librangeio.a" ] || { packaging/seal-archive "$(OUT)/librangeio.a" "$(SEALED)" && \
		$(CC) -shared $(LDFLAGS) $(SHARED_FLAGS) $(STATIC_LIBS) -o "$(OUT)/$(SHARED)"; }

command:
	$(NEED) $(BUILD_TOOLS)
	$(RUN_CARGO) build $(CARGO_FLAGS)

install: command install-library
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install "$(OUT)/rangeio" "$(DESTDIR)$(PREFIX)/bin/"

fill = sed -e 's|@PREFIX@|$(call absolute,$(PREFIX))|; s|@LIBDIR@|$(call absolute,$(LIBDIR))|; s|@VERSION@|$(VERSION)|' \
	-e 's|@STATIC_LIBS@|$(STATIC_LIBS)|; s|@SONAME@|$(SONAME)|'
absolute = $(if $(filter /%,$(firstword $1)),$1,$(CURDIR)/$1)

install-library: library
	install -d "$(DESTDIR)$(PREFIX)/include/rangeio" "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(LIBDIR)/cmake/rangeio"
	install -p -m 644 include/rangeio.* "$(DESTDIR)$(PREFIX)/include/"
	install -p -m 644 include/rangeio/* "$(DESTDIR)$(PREFIX)/include/rangeio/"
	install -p -m 644 "$(SEALED)" "$(DESTDIR)$(LIBDIR)/librangeio.a"
	install -p "$(OUT)/$(SHARED)" "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/$(SHARED)"
	$(fill) packaging/rangeio.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/rangeio.pc"
	for name in rangeioConfig.cmake rangeioConfigVersion.cmake; do \
		$(fill) packaging/$$name.in > "$(DESTDIR)$(LIBDIR)/cmake/rangeio/$$name" || exit; done

stage:
	@$(MAKE) --no-print-directory -s install-library PREFIX="$(STAGE)" LIBDIR="$(STAGE)/lib" DESTDIR=

# It reads a local file, so it is spared the long builds of the optional features.
demo:
	@$(MAKE) --no-print-directory stage FEATURES=
	$(CC) -std=c11 $(WARNINGS) examples/c/share_work.c $(STAGED) -o "$(OUT)/share_work"
	"$(OUT)/share_work" examples/trips.avro

header:
	cp "$$($(RUN_CARGO) clippy --lib --all-features --message-format json | grep '"build-script-executed".*/build/rangeio-' | \
		sed 's/.*"out_dir":"\([^"]*\)".*/\1/')/rangeio.h" include/

test: test-tools test-rust test-kafka test-lite test-c test-cpp test-java test-go test-beam test-outside

test-tools:
	$(NEED) $(sort $(BUILD_TOOLS) $(TOOLS_c) $(TOOLS_outside) openssl)

test-rust:
	$(NEED) $(BUILD_TOOLS)
	$(RUN_CARGO) test --locked --features "$(FEATURES)" -- --skip kafka --skip lite::

test-kafka:
	$(NEED) $(BUILD_TOOLS) $(JAVA_TOOLS)
	$(RUN_CARGO) test --locked --features "$(FEATURES) kafka" --test log kafka

test-lite:
	$(NEED) $(BUILD_TOOLS) $(JAVA_TOOLS) openssl
	$(RUN_CARGO) test --locked --features "$(FEATURES) pubsublite" --test log lite::

# A part of test-rust.
test-cloud:
	$(NEED) $(BUILD_TOOLS)
	$(RUN_CARGO) test --locked --features "$(FEATURES)" --test cloud

NATIVE_TESTS := test-c test-cpp test-java test-go test-beam test-outside
ifneq ($(PROFILE),debug)
$(NATIVE_TESTS):
	$(NEED) $(TOOLS_$(@:test-%=%))
	@$(MAKE) --no-print-directory $@ PROFILE=debug
else
.PHONY: $(NATIVE_TESTS)
test-c: stage
	$(CC) -std=c11 -g $(WARNINGS) tests/c/*.c $(STAGED) -o "$(OUT)/c-tests"
	$(VALGRIND) "$(OUT)/c-tests"
	tests/c/linking "$(STAGE)"

test-cpp: stage
	$(CXX) -std=c++17 -fsyntax-only -I"$(STAGE)/include" -Wno-unused-value tests/released/cpp_api.cpp
	$(CXX) -std=c++17 -g $(WARNINGS) tests/cpp/*.cpp $(STAGED) -o "$(OUT)/cpp-tests"
	$(VALGRIND) "$(OUT)/cpp-tests" examples/trips.avro

test-java test-go: test-%: stage
	$(MAKE) -C bindings/$* test PREFIX="$(STAGE)"

test-beam: stage
	for language in java go; do $(MAKE) -C bindings/$$language test-beam PREFIX="$(STAGE)" || exit; done

test-outside: stage
	tests/manual/native "$(STAGE)"
	tests/outside/examples "$(STAGE)"
	tests/outside/cargo-install "$(abspath $(TARGET))"
endif

lint: $(VENV)/ready
	$(NEED) $(BUILD_TOOLS) $(TOOLS_beam) git
	$(MAKE) stage PROFILE=debug
	$(RUN_CARGO) fmt --check --all
	$(RUN_CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	$(RUN_CARGO) clippy --locked --no-default-features -- -D warnings
	RUSTDOCFLAGS=-Dwarnings $(RUN_CARGO) doc --locked --no-deps --all-features
	$(RUN_CARGO) fmt --check --manifest-path benches/native/Cargo.toml
	$(RUN_CARGO) fmt --check --manifest-path fuzz/Cargo.toml
	$(RUN_CARGO) clippy --locked --manifest-path benches/native/Cargo.toml --target-dir "$(TARGET)" -- -D warnings
	cp Cargo.lock fuzz/
	$(RUN_CARGO) clippy --manifest-path fuzz/Cargo.toml --target-dir "$(TARGET)" -- -D warnings
	git ls-files -z 'examples/c*' 'bindings/java/*.[ch]' 'include/*.hpp' 'tests/*.[ch]' 'tests/*.[ch]pp' ':!*.txt' | xargs -0 "$(VENV)/bin/clang-format" --dry-run --Werror
	"$(VENV)/bin/shellcheck" .ci/run bindings/java/list-public fuzz/run packaging/need packaging/seal-archive \
		tests/c/linking tests/kafka/broker tests/lite/run tests/manual/block tests/manual/native tests/outside/* \
		tests/released/compare
	$(MAKE) -C bindings/java lint
	$(MAKE) -C bindings/go lint PREFIX="$(abspath $(TARGET)/debug/stage)"
	cd benches && "$(VENV)/bin/ruff" check --no-cache && "$(VENV)/bin/ruff" format --no-cache --check
	"$(VENV)/bin/mypy" --strict --cache-dir "$(TARGET)/mypy" benches/*.py

$(VENV)/ready: requirements.txt
	$(NEED) python3
	python3 -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --requirement $<
	touch $@

$(BENCH)/data/ready: benches/make_data.py | $(VENV)/ready
	"$(VENV)/bin/python" $< "$(@D)"
	touch $@

$(BENCH)/data/extremes/index.json: benches/make_extremes.py | $(VENV)/ready
	"$(VENV)/bin/python" $< "$(@D)"

# For example: make bench ARGS='--sections arrow --only trips.null'
bench: $(BENCH)/data/ready $(BENCH)/data/extremes/index.json
	$(NEED) $(TOOLS_beam)
	$(MAKE) install PREFIX="$(STAGE)" LIBDIR="$(STAGE)/lib" DESTDIR=
	for language in java go; do \
		$(MAKE) -C bindings/$$language bench-worker PREFIX="$(STAGE)" WORK="$(abspath $(BENCH))" || exit; done
	$(RUN_CARGO) build --locked --release --manifest-path benches/native/Cargo.toml --target-dir "$(BENCH)"
	$(RUN_CARGO) build --locked --release --package rangeio-log-bench
	cp "$(TARGET)/release/rangeio-log-bench" "$(BENCH)/"
	"$(VENV)/bin/python" benches/run.py --data "$(BENCH)/data" --programs "$(BENCH)" --prefix "$(STAGE)" $(ARGS)
