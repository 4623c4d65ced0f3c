package org.rangeio;

import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A file or folder of a file system that only Java can read, such as a zip archive. */
final class PathStorage implements Storage {
    private static final long serialVersionUID = 1;

    /** A URL, so that a name is judged apart from the local file system. */
    private static final String ANY_FOLDER = "any://folder/";

    /** A source of such a path refuses to be serialized before it comes to this. */
    private final transient Path location;

    PathStorage(Path location) {
        this.location = location;
    }

    @Override
    public SeekableByteChannel open(String name) throws IOException {
        return Files.newByteChannel(location.getFileSystem().getPath(name));
    }

    @Override
    public String version(String name, SeekableByteChannel channel) throws IOException {
        return versionOf(Files.readAttributes(location.getFileSystem().getPath(name), BasicFileAttributes.class));
    }

    private static String versionOf(BasicFileAttributes file) {
        return file.lastModifiedTime() + (file.fileKey() == null ? "" : " " + file.fileKey());
    }

    /** The file, or the folder's files as the library would match them. */
    List<FileInfo> list(boolean mayMatchNothing) throws RangeioException {
        List<FileInfo> files;
        try {
            files = Files.notExists(location) ? List.of() : distinct(walk());
        } catch (IOException | RuntimeException e) {
            throw new RangeioException.Io(location + ": " + e)
                    .at(location.toString(), -1)
                    .causedBy(e);
        }
        if (files.isEmpty() && !mayMatchNothing) {
            throw new RangeioException.NotFound(location + ": not found: no file matches").at(location.toString(), -1);
        }
        // An empty file that is listed alone is an error, but in a folder it only holds no records.
        boolean isEmptyInFolder = files.size() == 1 && files.get(0).size() == 0 && Files.isDirectory(location);
        return isEmptyInFolder ? List.of() : files;
    }

    private Map<Path, BasicFileAttributes> walk() throws IOException {
        Map<Path, BasicFileAttributes> found = new TreeMap<>(Comparator.comparing(Path::toString));
        Files.walkFileTree(
                location, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
                    @Override
                    public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes unused)
                            throws IOException {
                        return isLeftOut(folder) ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
                    }

                    @Override
                    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                        if (!isLeftOut(file)) {
                            found.put(file, attributes);
                        }
                        return FileVisitResult.CONTINUE;
                    }

                    @Override
                    public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
                        if (failure instanceof FileSystemLoopException || isLeftOut(file)) {
                            return FileVisitResult.CONTINUE;
                        }
                        throw failure;
                    }
                });
        return found;
    }

    /** The folders above the path have been judged on the way to it. */
    private boolean isLeftOut(Path path) throws IOException {
        return !path.equals(location) && AvroSource.leavesOut(ANY_FOLDER, ANY_FOLDER + path.getFileName());
    }

    private static List<FileInfo> distinct(Map<Path, BasicFileAttributes> found) throws IOException {
        Set<Object> seen = new HashSet<>();
        List<FileInfo> files = new ArrayList<>();
        for (Map.Entry<Path, BasicFileAttributes> file : found.entrySet()) {
            BasicFileAttributes attributes = file.getValue();
            if (seen.add(
                    attributes.fileKey() != null
                            ? attributes.fileKey()
                            : file.getKey().toRealPath())) {
                files.add(new FileInfo(file.getKey().toString(), attributes.size(), versionOf(attributes)));
            }
        }
        return files;
    }
}
