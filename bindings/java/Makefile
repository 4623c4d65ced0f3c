# make test | jar | install | example WORK=dir | bench-worker WORK=dir, with PREFIX = an installed rangeio
# make lint | format

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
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
	-Wl,-exported_symbol,'_Java_*',-exported_symbol,_JNI_OnLoad -liconv
else
MUSL := $(shell ldd /bin/sh | grep -q musl && echo -musl)
LIBRARY := $(OUT)/native/linux$(MUSL)-$(ARCH)/librangeio_jni.so
PLATFORM_FLAGS := -I"$(JDK)/include/linux" -s -ldl \
	-Wl,--gc-sections,-z,defs,--version-script=core/src/main/c/exports.map
endif

.PHONY: jar install native test lint format example bench-worker scratch-install
.NOTPARALLEL:

jar: native
	$(MVN) --quiet -Dmaven.test.skip package

install: native
	$(MVN) --quiet -Dmaven.test.skip install

# Always linked, because PREFIX may have changed. javac's header holds the C to the Java declarations.
native:
	mkdir -p $(dir $(LIBRARY))
	"$(JDK)/bin/javac" -encoding UTF-8 -h $(OUT)/jni -d $(OUT)/jni -sourcepath core/src/main/java \
		core/src/main/java/org/rangeio/Native.java
	$(CC) -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -pthread -o $(LIBRARY) \
		-I$(OUT)/jni -I"$(PREFIX)/include" -I"$(JDK)/include" core/src/main/c/*.c "$(LIBDIR)/librangeio.a" \
		$(PLATFORM_FLAGS) -lm

# -Xcheck:jni only prints its warnings, so the log is searched for them.
test: native
	rm -f $(OUT)/test.passed
	{ $(MVN) test $(ARGS) 2>&1 && touch $(OUT)/test.passed; } | tee $(OUT)/test.log
	test -e $(OUT)/test.passed
	! grep -E 'in native method|WARNING: JNI|Warning: (Calling other JNI|SIG)' $(OUT)/test.log

# Warnings are fatal only here, so that a later JDK's new ones break nobody's build.
lint:
	$(MVN) --quiet --non-recursive spotless:check
	$(MVN) --quiet --projects core test-compile dependency:build-classpath -Dmdep.outputFile=target/classpath
	"$(JDK)/bin/javac" -encoding UTF-8 --release 11 -Xlint:all -Werror -proc:none -d $(OUT)/lint \
		-cp "$(OUT)/test-classes:$$(cat $(OUT)/classpath)" \
		$$(find core/src $(ROOT)/examples/java/src $(ROOT)/benches/java/src -name '*.java')

format:
	$(MVN) --quiet --non-recursive spotless:apply

scratch-install: native
	$(if $(WORK),,$(error set WORK to a folder to build in))
	$(MVN) --quiet -Dmaven.test.skip -Drevision=$(SCRATCH_VERSION) install

# Builds a copy of the project $1 in WORK, and writes the launcher WORK/$2, which passes $3 to java.
define standalone
	rm -rf "$(WORK)/$2.d"
	mkdir -p "$(WORK)/$2.d"
	cp -R $(ROOT)/$1/pom.xml $(ROOT)/$1/src "$(WORK)/$2.d"
	cd "$(WORK)/$2.d" && $(MVN) --quiet -Drangeio.version=$(SCRATCH_VERSION) compile dependency:copy-dependencies
	printf '#!/bin/sh\nbuilt="$$(dirname "$$0")/$2.d/target"\nexec "%s" -cp "$$built/classes:$$built/dependency/*" %s "$$@"\n' \
		"$(JDK)/bin/java" '$(strip $3)' > "$(WORK)/$2"
	chmod +x "$(WORK)/$2"
endef

example: scratch-install
	$(call standalone,examples/java,java-example,example.Trips)

bench-worker: scratch-install
	$(call standalone,benches/java,java-worker,-Xms1g -Xmx1g --add-opens=java.base/java.nio=ALL-UNNAMED bench.Worker)
