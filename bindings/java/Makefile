# make test | jar | install | example WORK=dir | bench-worker WORK=dir, with PREFIX = an installed rangeio
# make test-beam | install-beam, the same with the Beam module; make jars | test-jars, for the jars of both modules
# make lint | format, where lint also writes each module's target/javadoc

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DOCDIR ?= $(PREFIX)/share/doc/rangeio
MVN ?= mvn --batch-mode --no-transfer-progress
JDK := $(or $(JAVA_HOME),$(shell java -XshowSettings:properties -version 2>&1 | sed -n 's/ *java.home = //p'))

ROOT := ../..
OUT := core/target
# The example and the benchmark use a version of their own, so they never replace a jar that the user installed.
SCRATCH_VERSION := $(shell sed -n 's|.*<revision>\(.*\)</revision>|\1|p' pom.xml)-scratch

# These names are the ones that NativeLibrary.java looks for.
ARCH := $(subst arm64,aarch64,$(shell uname -m))
ifeq ($(shell uname),Darwin)
LIBRARY := $(OUT)/native/macos-$(ARCH)/librangeio_jni.dylib
PLATFORM_FLAGS := -I"$(JDK)/include/darwin" -Wl,-dead_strip,-x \
	-Wl,-exported_symbol,'_Java_*',-exported_symbol,_JNI_OnLoad -liconv \
	-framework Security -framework CoreFoundation
else
MUSL := $(shell ldd /bin/sh | grep -q musl && echo -musl)
LIBRARY := $(OUT)/native/linux$(MUSL)-$(ARCH)/librangeio_jni.so
PLATFORM_FLAGS := -I"$(JDK)/include/linux" -s -ldl \
	-Wl,--gc-sections,-z,defs,-z,nodelete,--version-script=core/src/main/c/exports.map
endif

.PHONY: jar jars install install-beam native test test-beam test-jars lint format example bench-worker
.NOTPARALLEL:

jar: native
	$(MVN) --quiet --projects core -Dmaven.test.skip package

jars: native
	$(MVN) --quiet -Dmaven.test.skip package

install: native
	$(MVN) --quiet --projects core -Dmaven.test.skip install

install-beam: native
	$(MVN) --quiet --projects core,beam -Dmaven.test.skip install

# Always linked, because PREFIX may have changed. javac's header holds the C to the Java declarations.
native:
	mkdir -p $(dir $(LIBRARY)) $(OUT)/legal
	cp "$(DOCDIR)/LICENSE" "$(DOCDIR)/THIRD-PARTY-NOTICES.txt" $(OUT)/legal/
	"$(JDK)/bin/javac" -encoding UTF-8 -h $(OUT)/jni -d $(OUT)/jni -sourcepath core/src/main/java \
		core/src/main/java/org/rangeio/Native.java
	$(CC) -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -pthread -o $(LIBRARY) \
		-I$(OUT)/jni -I"$(PREFIX)/include" -I"$(JDK)/include" core/src/main/c/*.c "$(LIBDIR)/librangeio.a" \
		$(PLATFORM_FLAGS) -lm

# -Xcheck:jni only prints its warnings, so the log is searched for them.
test: native
	rm -f $(OUT)/test.passed
	{ $(MVN) --projects core test $(ARGS) 2>&1 && touch $(OUT)/test.passed; } | tee $(OUT)/test.log
	test -e $(OUT)/test.passed
	! grep -E 'in native method|WARNING: JNI|Warning: (Calling other JNI|SIG)' $(OUT)/test.log
	$(call compare,core,java)

test-beam: native
	$(MVN) --projects core,beam -Dcore.test.skip test $(ARGS)
	$(call compare,beam,java-beam)

test-jars: native
	rm -f */target/*-$(SCRATCH_VERSION)*.jar
	$(MVN) --quiet -Dmaven.test.skip -Drevision=$(SCRATCH_VERSION) package
	JAR="$(JDK)/bin/jar" $(ROOT)/tests/outside/jars "$(DOCDIR)" $(SCRATCH_VERSION)

# Holds what is public in the module $1 to the released list $2.
compare = JAVAP="$(JDK)/bin/javap" ./list-public $1/target/classes | $(ROOT)/tests/released/compare $2

# Warnings are fatal only here, so that a later JDK's new ones break nobody's build.
lint:
	$(MVN) --quiet --non-recursive spotless:check
	$(MVN) --quiet test-compile dependency:build-classpath -Dmdep.outputFile=target/classpath
	$(call check,core,core/src $(ROOT)/examples/java/src)
	$(call check,beam,beam/src)
	$(call check,core beam,$(ROOT)/benches/java/src)
	$(call javadoc,core)
	$(call javadoc,beam)

# The class paths of the modules $1.
classpath = "$$(for module in $1; do \
	printf '%s:' $$module/target/classes $$module/target/test-classes "$$(cat $$module/target/classpath)"; done)"

# Compiles the folders $2 against the modules $1. Beam's manifests name jars that are elsewhere.
define check
	"$(JDK)/bin/javac" -encoding UTF-8 --release 11 -Xlint:all,-path -Werror -proc:none -d $(OUT)/lint \
		-cp $(call classpath,$1) $$(find $2 -name '*.java')
endef

define javadoc
	"$(JDK)/bin/javadoc" -quiet -encoding UTF-8 --release 11 -Xdoclint:all,-missing -Werror -d $1/target/javadoc \
		-cp $(call classpath,$1) $$(find $1/src/main/java -name '*.java')
endef

format:
	$(MVN) --quiet --non-recursive spotless:apply

# Builds a copy of the project $1 in WORK, against the modules $4. The launcher WORK/$2 passes $3 to java.
define standalone
	$(if $(WORK),,$(error set WORK to a folder to build in))
	$(MVN) --quiet $(addprefix --projects ,$4) -Dmaven.test.skip -Dmaven.javadoc.skip \
		-Drevision=$(SCRATCH_VERSION) install
	rm -rf "$(WORK)/$2.d"
	mkdir -p "$(WORK)/$2.d"
	cp -R $(ROOT)/$1/pom.xml $(ROOT)/$1/src "$(WORK)/$2.d"
	cd "$(WORK)/$2.d" && $(MVN) --quiet -Drangeio.version=$(SCRATCH_VERSION) compile dependency:copy-dependencies
	printf '#!/bin/sh\nbuilt="$$(dirname "$$0")/$2.d/target"\nexec "%s" -cp "$$built/classes:$$built/dependency/*" %s "$$@"\n' \
		"$(JDK)/bin/java" '$(strip $3)' > "$(WORK)/$2"
	chmod +x "$(WORK)/$2"
endef

example: native
	$(call standalone,examples/java,java-example,example.Trips,core)

bench-worker: native
	$(call standalone,benches/java,java-worker,-Xms1g -Xmx1g --add-opens=java.base/java.nio=ALL-UNNAMED bench.Worker,core beam)
