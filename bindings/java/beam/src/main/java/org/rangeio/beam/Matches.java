package org.rangeio.beam;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Map;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;

/**
 * Chooses among the files that Beam matches for one pattern: none with a hidden name, and one path to each. It is asked
 * file by file, and gives the same answers when the pattern is matched again.
 */
final class Matches {
    private static final Method LEAVES_OUT = findRule();

    private final String pattern;
    private final EmptyMatchTreatment emptyMatch;
    private final Map<String, String> pathByIdentity = new HashMap<>();
    private boolean hasVisibleFile;

    Matches(String pattern, EmptyMatchTreatment emptyMatch) {
        this.pattern = pattern;
        this.emptyMatch = emptyMatch;
    }

    /** Fails if the pattern must match a file and all are hidden. */
    synchronized boolean keeps(Metadata file) throws IOException {
        if (isHidden(pattern, file)) {
            requireVisibleFile();
            return false;
        }
        hasVisibleFile = true;
        String identity = identityOf(file);
        if (identity == null) {
            return true;
        }
        if (isOtherPath(pathByIdentity.get(identity), identity, file)) {
            return false;
        }
        pathByIdentity.put(identity, file.resourceId().toString());
        return true;
    }

    /** Beam does not say whether more matches follow, so this matches again, once. */
    private void requireVisibleFile() throws IOException {
        if (hasVisibleFile
                || emptyMatch == EmptyMatchTreatment.ALLOW
                || emptyMatch == EmptyMatchTreatment.ALLOW_IF_WILDCARD && FileSystems.hasGlobWildcard(pattern)) {
            return;
        }
        for (Metadata file : FileSystems.match(pattern, emptyMatch).metadata()) {
            if (!isHidden(pattern, file)) {
                hasVisibleFile = true;
                return;
            }
        }
        throw new FileNotFoundException("No files matched spec: " + pattern
                + ", except hidden ones, which are read only if it spells them out");
    }

    static boolean isHidden(String pattern, Metadata file) throws IOException {
        try {
            return (Boolean) LEAVES_OUT.invoke(null, pattern, file.resourceId().toString());
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof IOException ? (IOException) e.getCause() : new IOException(e.getCause());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Text that all paths to the file share. Null if it is gone, or not local: only local files show their links. */
    static String identityOf(Metadata file) throws IOException {
        return file.resourceId().getScheme().equals("file")
                ? identityOf(file.resourceId().toString())
                : null;
    }

    private static String identityOf(String path) throws IOException {
        try {
            Object key = Files.readAttributes(Path.of(path), BasicFileAttributes.class)
                    .fileKey();
            return (key != null ? key : Path.of(path).toRealPath()).toString();
        } catch (NoSuchFileException gone) {
            return null;
        }
    }

    /** Whether {@code chosen} still leads to the file, by another path. A deleted file's identity is used again. */
    static boolean isOtherPath(String chosen, String identity, Metadata file) throws IOException {
        return chosen != null && !chosen.equals(file.resourceId().toString()) && identity.equals(identityOf(chosen));
    }

    /** The library's rule for hidden names, which is no part of the core jar's API. */
    private static Method findRule() {
        try {
            Method rule = org.rangeio.AvroSource.class.getDeclaredMethod("leavesOut", String.class, String.class);
            rule.setAccessible(true);
            return rule;
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException("the jars rangeio and rangeio-beam must be of one release", e);
        }
    }
}
