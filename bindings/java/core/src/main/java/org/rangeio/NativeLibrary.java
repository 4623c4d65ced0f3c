package org.rangeio;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Finds the native library: where a property says, in the jar, or on the library path. */
final class NativeLibrary {
    private static final String NAME = "rangeio_jni";

    private NativeLibrary() {}

    static void load() {
        String explicit = System.getProperty("rangeio.library");
        if (explicit != null) {
            System.load(Path.of(explicit).toAbsolutePath().toString());
            return;
        }
        String resource = resource();
        try (InputStream packed = NativeLibrary.class.getResourceAsStream(resource)) {
            if (packed == null) {
                System.loadLibrary(NAME);
            } else {
                unpackAndLoad(packed);
            }
        } catch (IOException | UnsatisfiedLinkError e) {
            throw (Error) new UnsatisfiedLinkError("cannot load " + resource + " from rangeio's jar (" + e
                            + "); set the property rangeio.tmpdir to a folder that allows execution,"
                            + " or rangeio.library to a build for this platform")
                    .initCause(e);
        }
    }

    static String resource() {
        String system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        String folder = system.startsWith("mac") ? "macos" : usesMusl() ? "linux-musl" : system;
        String processor = System.getProperty("os.arch").replace("amd64", "x86_64");
        return "native/" + folder + "-" + processor + "/" + System.mapLibraryName(NAME);
    }

    private static boolean usesMusl() {
        try {
            return Files.readString(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)
                    .contains("/ld-musl-");
        } catch (IOException notLinux) {
            return false;
        }
    }

    /** The name is unique, so that each class loader gets a copy of its own. */
    private static void unpackAndLoad(InputStream packed) throws IOException {
        Path folder = Path.of(System.getProperty("rangeio.tmpdir", System.getProperty("java.io.tmpdir")));
        Path file = Files.createTempFile(folder, null, System.mapLibraryName(NAME));
        try {
            try (OutputStream out = Files.newOutputStream(file)) {
                packed.transferTo(out);
            }
            System.load(file.toAbsolutePath().toString());
        } finally {
            Files.deleteIfExists(file);
        }
    }
}
