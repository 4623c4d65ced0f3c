package org.rangeio;

import java.io.Serializable;
import java.util.Objects;
import java.util.Optional;

/** A file as it was listed. A source refuses to read it if it has changed since. */
public final class FileInfo implements Serializable {
    private static final long serialVersionUID = 1;

    private final String path;
    private final long size;
    private final String version;

    /** A file whose version is not known. */
    public FileInfo(String path, long size) {
        this(path, size, null);
    }

    /** A file with a version, which {@link Storage#version} must give again. Null or empty means not known. */
    public FileInfo(String path, long size, String version) {
        if (size < 0) {
            throw new IllegalArgumentException(path + ": the size is negative: " + size);
        }
        this.path = Objects.requireNonNull(path, "path");
        this.size = size;
        this.version = version == null || version.isEmpty() ? null : version;
    }

    /** The path, or the name that a {@link Storage} opens. */
    public String path() {
        return path;
    }

    /** The length in bytes. */
    public long size() {
        return size;
    }

    /** An ETag, a modification time or the like. */
    public Optional<String> version() {
        return Optional.ofNullable(version);
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof FileInfo)) {
            return false;
        }
        FileInfo that = (FileInfo) other;
        return Objects.equals(path, that.path) && size == that.size && Objects.equals(version, that.version);
    }

    @Override
    public int hashCode() {
        return Objects.hash(path, size, version);
    }

    @Override
    public String toString() {
        return path + " (" + size + " bytes)";
    }
}
