# make demo | test | lint | header | bench | dist | check-all
# make install [PREFIX=/usr/local] [LIBDIR=...] [DOCDIR=...] [DESTDIR=...] [FEATURES=...]
# docs/internals/development.md describes the targets.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DOCDIR ?= $(PREFIX)/share/doc/rangeio
# Tests use `debug`, which shares its builds with `cargo test`.
PROFILE ?= release
FEATURES ?= cloud registry kafka pubsublite
TEST_FEATURES ?= $(FEATURES) header
CARGO ?= cargo

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ABI := $(shell sed -n 's/.*define RANGEIO_ABI_VERSION //p' include/rangeio.h)
TARGET := $(or $(CARGO_TARGET_DIR),target)
OUT := $(TARGET)/$(addsuffix /,$(CARGO_BUILD_TARGET))$(PROFILE)
# An installation inside the build folder, which the examples, tests and benchmarks build against.
STAGE := $(abspath $(OUT)/stage)
INTO_STAGE := PREFIX="$(STAGE)" LIBDIR="$(STAGE)/lib" DOCDIR="$(STAGE)/share/doc/rangeio" DESTDIR=
SEALED := $(OUT)/librangeio-sealed.a
LINKED = $(OUT)/$(SHARED)
BENCH := $(TARGET)/bench
VENV := $(abspath $(TARGET)/venv)
PEERS := $(abspath $(TARGET)/peers)
PEERS_MAVEN := mvn --batch-mode --quiet --file tests/peers/pom.xml -Dpeers="$(PEERS)"
REGISTRY := io.apicurio:apicurio-registry-app:2.6.13.Final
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

# The system's OpenSSL saves building one. Whoever sets one of openssl-sys's variables has made the choice.
ifeq ($(OPENSSL_NO_VENDOR)$(OPENSSL_DIR)$(OPENSSL_LIB_DIR)$(OPENSSL_INCLUDE_DIR)$(OPENSSL_STATIC),)
ifeq ($(shell CC="$(CC)" packaging/system-openssl "$(TARGET)/openssl" && echo found),found)
CARGO_ENV := OPENSSL_NO_VENDOR=1 OPENSSL_STATIC=1 OPENSSL_DIR="$(abspath $(TARGET)/openssl)"
endif
endif
# Our variables must not reach the makefiles of OpenSSL and librdkafka, which use the same names.
IN_CARGO_ENV := env -u MAKEFLAGS -u MFLAGS -u PREFIX -u LIBDIR -u DOCDIR -u DESTDIR $(CARGO_ENV) \
	MAKEFILES="$(CURDIR)/packaging/librdkafka.mk"
# The log uses neither full-text search nor R-trees. Debug builds keep them, to share SQLite with a plain `cargo test`.
LIBSQLITE3_FLAGS ?= $(addprefix -USQLITE_ENABLE_,FTS3 FTS3_PARENTHESIS FTS5 RTREE)
DEBUG_ENV := $(IN_CARGO_ENV) LIBRDKAFKA_CFLAGS="-g0 -O0"
RELEASE_ENV := $(IN_CARGO_ENV) LIBRDKAFKA_CFLAGS=-g0 LIBSQLITE3_FLAGS="$(LIBSQLITE3_FLAGS)"
DEBUG_CARGO := $(DEBUG_ENV) $(CARGO)
RELEASE_CARGO := $(RELEASE_ENV) $(CARGO)

# Targets name their tools first, so that a missing one is explained before a long build.
NEED := @packaging/need
BUILD_TOOLS := "$(CARGO)" "$(CC)" $(if $(filter kafka,$(FEATURES)),"$(CXX)" perl)
JAVA_TOOLS := javac mvn
GO_TOOLS := go pkg-config
TOOLS_c := pkg-config $(firstword $(VALGRIND))
TOOLS_cpp := "$(CXX)" $(firstword $(VALGRIND))
TOOLS_java := $(JAVA_TOOLS)
TOOLS_go := $(GO_TOOLS)
TOOLS_peers := $(JAVA_TOOLS) python3
TOOLS_python := $(TOOLS_peers)
TOOLS_jars := $(JAVA_TOOLS)
TOOLS_beam := $(JAVA_TOOLS) $(GO_TOOLS)
TOOLS_examples := $(TOOLS_beam) "$(CXX)" cmake

# Every debug build asks for these features and includes a test or an example. Cargo then resolves the dependencies'
# features the same way each time, and compiles them once.
TEST_FLAGS := --locked --features "$(TEST_FEATURES)"
ifeq ($(PROFILE),debug)
BUILD_ARCHIVE := $(DEBUG_CARGO) build $(TEST_FLAGS) --example test_library
BUILD_COMMAND := $(BUILD_ARCHIVE) --bins
ARCHIVE := $(OUT)/examples/libtest_library.a
else
# The library keeps the feature `cli` only to share the command's dependencies. The demo has no command.
CARGO_FLAGS := --locked --package rangeio --profile $(PROFILE) --features "$(FEATURES)"
BUILD_ARCHIVE := $(RELEASE_CARGO) rustc $(CARGO_FLAGS) --lib --crate-type staticlib \
	$(if $(filter demo,$(PROFILE)),--no-default-features)
BUILD_COMMAND := $(RELEASE_CARGO) build $(CARGO_FLAGS)
ARCHIVE := $(OUT)/librangeio.a
endif
STAGED := -I"$(STAGE)/include" -L"$(STAGE)/lib" -Wl,-rpath,"$(STAGE)/lib" -lrangeio -pthread

.PHONY: all library command install install-library stage demo header bench wheel dist dist-wheel
.NOTPARALLEL:

all: command library

# Writes the notices of $1 for the crates that the package $3, or else rangeio, links with the flags $2.
notices = $(CARGO) tree --locked --package $(or $3,rangeio) --features "$(FEATURES)" $2 --edges normal,no-proc-macro \
	--prefix none --format '{p}|{l}' | packaging/notices $1 "$(OUT)/$1.json" > "$(OUT)/$1.notices"

# Cargo's own shared library would also export the C functions of dependencies. Ours is given the archive's time, since
# a return to earlier FEATURES brings back an older archive.
library:
	$(NEED) $(BUILD_TOOLS)
	@mkdir -p "$(OUT)"
	$(BUILD_ARCHIVE) --message-format json-render-diagnostics > "$(OUT)/librangeio.json"
	@if [ ! -e "$(LINKED)" ] || [ "$(LINKED)" -nt "$(ARCHIVE)" ] || [ "$(LINKED)" -ot "$(ARCHIVE)" ]; then \
		$(call notices,librangeio,--no-default-features) && packaging/seal-archive "$(ARCHIVE)" "$(SEALED)" && \
		$(CC) -shared $(LDFLAGS) $(SHARED_FLAGS) $(STATIC_LIBS) -o "$(LINKED)" && touch -r "$(ARCHIVE)" "$(LINKED)"; fi

command:
	$(NEED) $(BUILD_TOOLS)
	@mkdir -p "$(OUT)"
	$(BUILD_COMMAND) --message-format json-render-diagnostics > "$(OUT)/rangeio.json"
	@$(call notices,rangeio)

install: command install-library
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install "$(OUT)/rangeio" "$(DESTDIR)$(PREFIX)/bin/"
	install -m 644 "$(OUT)/rangeio.notices" "$(DESTDIR)$(DOCDIR)/THIRD-PARTY-NOTICES-command.txt"

fill = sed -e 's|@PREFIX@|$(call absolute,$(PREFIX))|; s|@LIBDIR@|$(call absolute,$(LIBDIR))|' \
	-e 's|@VERSION@|$(VERSION)|; s|@STATIC_LIBS@|$(STATIC_LIBS)|; s|@SONAME@|$(SONAME)|'
absolute = $(if $(filter /%,$(firstword $1)),$1,$(CURDIR)/$1)

install-library: library
	install -d "$(DESTDIR)$(PREFIX)/include/rangeio" "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(LIBDIR)/cmake/rangeio"
	install -p -m 644 include/rangeio.* "$(DESTDIR)$(PREFIX)/include/"
	install -p -m 644 include/rangeio/* "$(DESTDIR)$(PREFIX)/include/rangeio/"
	install -p -m 644 "$(SEALED)" "$(DESTDIR)$(LIBDIR)/librangeio.a"
	install -p "$(LINKED)" "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/$(SHARED)"
	$(fill) packaging/rangeio.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/rangeio.pc"
	for name in rangeioConfig.cmake rangeioConfigVersion.cmake; do \
		$(fill) packaging/$$name.in > "$(DESTDIR)$(LIBDIR)/cmake/rangeio/$$name" || exit; done
	install -d "$(DESTDIR)$(DOCDIR)"
	install -p -m 644 LICENSE "$(DESTDIR)$(DOCDIR)/"
	install -p -m 644 "$(OUT)/librangeio.notices" "$(DESTDIR)$(DOCDIR)/THIRD-PARTY-NOTICES.txt"

stage:
	@$(MAKE) --no-print-directory -s install-library $(INTO_STAGE)

# The wheel for this machine, as `pip install .` builds it. A release's has the notices too, and is for older systems.
wheel: $(PEERS)/ready
	$(NEED) $(BUILD_TOOLS)
	rm -rf "$(OUT)/wheel"
	PATH="$(PEERS)/bin:$$PATH" $(if $(filter debug,$(PROFILE)),$(DEBUG_ENV),$(RELEASE_ENV)) \
		pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$(OUT)/wheel" \
		--config-settings build-args="--profile $(PROFILE:debug=dev)" .

WHEEL_NOTICES := bindings/python/THIRD-PARTY-NOTICES.txt
DIST_CPUS ?= x86_64 aarch64

dist: $(PEERS)/ready
	$(NEED) micromamba $(JAVA_TOOLS) $(if $(filter aarch64,$(DIST_CPUS)),qemu-aarch64)
	PATH="$(PEERS)/bin:$$PATH" MAKE="$(MAKE)" packaging/dist "$(abspath $(TARGET))" $(VERSION) $(DIST_CPUS)

# A step of packaging/dist, which chooses the compilers.
dist-wheel:
	PYO3_BUILD_EXTENSION_MODULE=1 $(RELEASE_CARGO) build --locked --package rangeio-python --profile $(PROFILE) \
		--message-format json-render-diagnostics > "$(OUT)/rangeio-python.json"
	@$(call notices,rangeio-python,,rangeio-python)
	cp "$(OUT)/rangeio-python.notices" $(WHEEL_NOTICES)
	$(RELEASE_ENV) maturin build --profile $(PROFILE) --compatibility manylinux_2_17 --auditwheel check --out dist; \
		status=$$?; rm $(WHEEL_NOTICES); exit $$status

# It reads one small local file, so it needs neither the optional features nor optimisation.
ifneq ($(PROFILE),demo)
demo:
	@$(MAKE) --no-print-directory demo PROFILE=demo FEATURES=
else
demo: stage
	$(CC) -std=c11 $(WARNINGS) examples/c/share_work.c $(STAGED) -o "$(OUT)/share_work"
	"$(OUT)/share_work" examples/trips.avro
endif

header:
	$(NEED) $(BUILD_TOOLS)
	@mkdir -p "$(TARGET)"
	$(DEBUG_CARGO) build $(TEST_FLAGS) --features header --test header --message-format json-render-diagnostics \
		> "$(TARGET)/header.json"
	cp "$$(sed -n 's|.*"out_dir":"\([^"]*/build/rangeio-[0-9a-f]*/out\)".*|\1|p' "$(TARGET)/header.json")/rangeio.h" \
		include/

RUST_TESTS := test-rust test-kafka test-lite test-crates
NATIVE_TESTS := test-c test-cpp test-peers test-python test-java test-go test-beam-java test-beam-go \
	test-examples test-jars test-install
LINTS := lint-rust lint-scripts lint-python lint-java lint-go
CHECKS := check-minimum-rust check-arm64 check-sanitize check-fuzz
.PHONY: test test-tools test-cloud test-beam test-outside $(RUST_TESTS) $(NATIVE_TESTS)
.PHONY: prepare-rust prepare-servers prepare-go lint $(LINTS) check-all $(CHECKS)

test: test-tools $(RUST_TESTS) $(NATIVE_TESTS)
test-beam: test-beam-java test-beam-go
test-outside: test-crates test-examples test-jars test-install

test-tools:
	$(NEED) $(sort $(BUILD_TOOLS) $(TOOLS_c) $(TOOLS_examples) git openssl)

test-rust:
	$(NEED) $(BUILD_TOOLS)
	$(DEBUG_CARGO) test $(TEST_FLAGS) -- --skip kafka --skip lite::

test-kafka:
	$(NEED) $(BUILD_TOOLS) $(JAVA_TOOLS)
	$(DEBUG_CARGO) test $(TEST_FLAGS) --features kafka --lib --test log kafka

test-lite:
	$(NEED) $(BUILD_TOOLS) $(JAVA_TOOLS) openssl
	$(DEBUG_CARGO) test $(TEST_FLAGS) --features pubsublite --lib --test log lite::

# A part of test-rust.
test-cloud:
	$(NEED) $(BUILD_TOOLS)
	$(DEBUG_CARGO) test $(TEST_FLAGS) --test cloud

test-crates:
	$(NEED) $(BUILD_TOOLS) git
	tests/outside/avro-alone
	tests/outside/cargo-install "$(abspath $(TARGET))"

# What the tests would otherwise compile or download when they start.
prepare-rust:
	$(NEED) $(BUILD_TOOLS)
	$(DEBUG_CARGO) test $(TEST_FLAGS) --no-run --quiet

prepare-servers: $(PEERS)/ready
	$(NEED) $(JAVA_TOOLS)
	tests/kafka/broker "$(abspath $(TARGET))/kafka"
	tests/lite/run "$(TARGET)/lite"

ifneq ($(PROFILE),debug)
$(NATIVE_TESTS) prepare-go lint-go:
	$(NEED) $(TOOLS_$(lastword $(subst -, ,$@)))
	@$(MAKE) --no-print-directory $@ PROFILE=debug
else
test-c: stage
	$(CC) -std=c11 -g $(WARNINGS) tests/c/*.c $(STAGED) -o "$(OUT)/c-tests"
	$(VALGRIND) "$(OUT)/c-tests"
	tests/c/linking "$(STAGE)"
	$(CC) -std=c11 -g $(WARNINGS) -I"$(STAGE)/include" tests/c/two_copies/main.c -pthread -ldl -o "$(OUT)/two-copies"
	tests/c/two_copies/run "$(OUT)/two-copies" "$(STAGE)/lib/$(SONAME)"

test-cpp: stage
	$(CXX) -std=c++17 -fsyntax-only -I"$(STAGE)/include" -Wno-unused-value tests/released/cpp_api.cpp
	$(CXX) -std=c++17 -g $(WARNINGS) tests/cpp/*.cpp $(STAGED) -o "$(OUT)/cpp-tests"
	$(VALGRIND) "$(OUT)/cpp-tests" examples/trips.avro

test-peers: stage command $(PEERS)/ready
	RANGEIO_COMMAND="$(abspath $(OUT))/rangeio" RANGEIO_LIBRARY="$(STAGE)/lib/$(SONAME)" RANGEIO_PEERS="$(PEERS)" \
		"$(PEERS)/bin/python" -B -m pytest --quiet -p no:cacheprovider tests/peers --ignore tests/peers/wheel $(ARGS)

test-python: wheel
	tests/outside/wheel "$(abspath $(OUT))"/wheel/*.whl "$(PEERS)" $(ARGS)

test-java test-go: test-%: stage
	$(MAKE) -C bindings/$* test $(INTO_STAGE)

test-beam-java test-beam-go: test-beam-%: stage
	$(MAKE) -C bindings/$* test-beam $(INTO_STAGE)

test-examples: stage
	tests/manual/native "$(STAGE)"
	tests/outside/examples "$(STAGE)"

test-jars: stage
	$(MAKE) -C bindings/java test-jars $(INTO_STAGE)

test-install:
	rm -rf "$(OUT)/installed"
	@$(MAKE) --no-print-directory -s install $(INTO_STAGE) DESTDIR="$(OUT)/installed"
	tests/outside/notices "$(OUT)/installed$(STAGE)"
	rm -rf "$(OUT)/installed"

prepare-go: stage
	$(MAKE) -C bindings/go build-tests $(INTO_STAGE)

lint-go: stage
	$(MAKE) -C bindings/go lint $(INTO_STAGE)
endif

lint: $(LINTS)

# For the other workspaces: the same setting as in this one, so that they share some of its builds.
LINT_OTHER := --target-dir "$(TARGET)" --config 'profile.dev.package."*".debug=false' -- -D warnings

# `doc` includes the examples to share the dependencies of the first `clippy`. Nothing is linked with libFuzzer, so a
# made-up path saves compiling it.
lint-rust:
	$(NEED) $(BUILD_TOOLS)
	for folder in . benches/native benches/serde fuzz; do \
		$(CARGO) fmt --check --all --manifest-path $$folder/Cargo.toml || exit; done
	$(DEBUG_CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	RUSTDOCFLAGS=-Dwarnings $(DEBUG_CARGO) doc --locked --no-deps --all-features --lib --examples
	$(CARGO) clippy --locked --no-default-features -- -D warnings
	$(CARGO) clippy --locked --manifest-path benches/native/Cargo.toml $(LINT_OTHER)
	$(CARGO) clippy --locked --manifest-path benches/serde/Cargo.toml $(LINT_OTHER)
	cp Cargo.lock fuzz/
	CUSTOM_LIBFUZZER_PATH=unused/libfuzzer.a $(CARGO) clippy --manifest-path fuzz/Cargo.toml $(LINT_OTHER)

lint-scripts: $(VENV)/ready
	$(NEED) git
	git ls-files -z 'examples/c*' 'bindings/java/*.[ch]' 'include/*.hpp' 'tests/*.[ch]' 'tests/*.[ch]pp' ':!*.txt' | \
		xargs -0 "$(VENV)/bin/clang-format" --dry-run --Werror
	"$(VENV)/bin/shellcheck" .ci/run bindings/java/list-public fuzz/run packaging/dist packaging/need packaging/notices \
		packaging/seal-archive packaging/system-openssl tests/c/linking tests/c/two_copies/run tests/kafka/broker \
		$(wildcard tests/kernels/*) tests/lite/run tests/manual/block tests/manual/native tests/outside/* \
		tests/released/compare
	"$(VENV)/bin/ruff" check --no-cache benches bindings/python packaging tests
	"$(VENV)/bin/ruff" format --no-cache --check benches bindings/python packaging tests
	"$(VENV)/bin/mypy" --strict --cache-dir "$(TARGET)/mypy" benches/*.py

# Its environment has the packages whose types the binding uses.
lint-python: $(PEERS)/ready
	"$(PEERS)/bin/mypy" --python-version 3.11 --cache-dir "$(TARGET)/mypy-python" bindings/python/rangeio

lint-java:
	$(NEED) $(JAVA_TOOLS)
	$(MAKE) -C bindings/java lint

# These need further toolchains, so they are not part of `make test`.
check-all: $(CHECKS)

$(CHECKS): check-%:
	tests/kernels/$*

$(VENV)/ready: requirements.txt
	$(NEED) python3
	python3 -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --requirement $<
	touch $@

$(PEERS)/ready: tests/peers/requirements.txt tests/peers/constraints.txt tests/peers/pom.xml
	$(NEED) $(TOOLS_peers)
	python3 -m venv "$(PEERS)"
	"$(PEERS)/bin/pip" install --quiet --no-compile --requirement $<
	rm -rf "$(PEERS)/jars" "$(PEERS)/maven" "$(PEERS)/registry"
	$(PEERS_MAVEN) dependency:copy-dependencies -DoutputDirectory="$(PEERS)/jars"
	$(PEERS_MAVEN) dependency:unpack -Dartifact=$(REGISTRY):tar.gz:all -DoutputDirectory="$(PEERS)/registry"
	touch $@

$(BENCH)/data/ready: benches/make_data.py benches/generating.py $(wildcard benches/*_shapes.py) | $(VENV)/ready
	"$(VENV)/bin/python" $< "$(@D)"
	touch $@

$(BENCH)/data/messages/ready: benches/make_messages.py benches/generating.py benches/basic_shapes.py | $(VENV)/ready
	"$(VENV)/bin/python" $< "$(@D)"
	touch $@

$(BENCH)/data/extremes/index.json: benches/make_extremes.py | $(VENV)/ready
	"$(VENV)/bin/python" $< "$(@D)"

# For example: make bench ARGS='--sections arrow --only trips.null'
bench: $(BENCH)/data/ready $(BENCH)/data/messages/ready $(BENCH)/data/extremes/index.json
	$(NEED) $(TOOLS_beam) time
	$(MAKE) install wheel $(INTO_STAGE)
	"$(VENV)/bin/pip" install --quiet --requirement benches/python/requirements.txt
	"$(VENV)/bin/pip" install --quiet --force-reinstall --no-deps "$(OUT)"/wheel/*.whl
	for language in java go; do \
		$(MAKE) -C bindings/$$language bench-worker $(INTO_STAGE) WORK="$(abspath $(BENCH))" || exit; done
	$(CARGO) build --locked --release --manifest-path benches/native/Cargo.toml --target-dir "$(BENCH)"
	$(CARGO) build --locked --release --manifest-path benches/serde/Cargo.toml --target-dir "$(BENCH)"
	$(RELEASE_CARGO) build --locked --release --package rangeio-log-bench
	cp "$(TARGET)/release/rangeio-log-bench" "$(BENCH)/"
	"$(VENV)/bin/python" benches/run.py --data "$(BENCH)/data" --programs "$(BENCH)" --prefix "$(STAGE)" $(ARGS)
