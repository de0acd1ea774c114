package io.deltaj.storage;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.LazyIterator;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

/** Local disk and mounted file systems with hard links. Safe between processes. */
final class LocalStorage implements Storage {

    static Path pathOf(Location location) {
        if (!location.authority().isEmpty()) {
            throw new DeltaException(
                    "Cannot reach %s: a file URI names no host. Write file:///%s%s."
                            .formatted(location, location.authority(), location.path()));
        }
        try {
            return Path.of(location.path());
        } catch (InvalidPathException e) {
            throw new DeltaException(
                    ("Cannot use %s as a file name: %s. For names beyond ASCII, start Java under a"
                                    + " UTF-8 locale, such as LC_ALL=C.UTF-8.")
                            .formatted(location, e.getReason()));
        }
    }

    @Override
    public Optional<FileStatus> status(Location location) throws IOException {
        return Optional.ofNullable(statusOrNull(location));
    }

    private static @Nullable FileStatus statusOrNull(Location location, LinkOption... links)
            throws IOException {
        Path path = pathOf(location);
        BasicFileAttributes file;
        try {
            file = Files.readAttributes(path, BasicFileAttributes.class, links);
        } catch (NoSuchFileException e) {
            return null;
        } catch (FileSystemException e) {
            if (liesBelowFile(path)) {
                return null;
            }
            throw e;
        }
        FileStatus.Kind kind =
                file.isSymbolicLink()
                        ? FileStatus.Kind.LINK
                        : file.isDirectory() ? FileStatus.Kind.DIRECTORY : FileStatus.Kind.FILE;
        return new FileStatus(location, kind, file.size(), file.lastModifiedTime().toMillis());
    }

    private static boolean liesBelowFile(Path path) {
        Path parent = path.getParent();
        return parent != null && (Files.isRegularFile(parent) || liesBelowFile(parent));
    }

    @Override
    public CloseableIterator<FileStatus> list(Location directory, String startAfter)
            throws IOException {
        Iterator<String> names = sortedNames(pathOf(directory), startAfter).iterator();
        return new LazyIterator<>() {
            @Override
            protected @Nullable FileStatus computeNext() {
                try {
                    FileStatus status = null;
                    while (status == null && names.hasNext()) {
                        Location child = directory.child(names.next());
                        status = statusOrNull(child, LinkOption.NOFOLLOW_LINKS);
                    }
                    return status;
                } catch (IOException e) {
                    throw new UncheckedIOException("Cannot list " + directory, e);
                }
            }

            @Override
            public void close() {}
        };
    }

    private static List<String> sortedNames(Path directory, String startAfter) throws IOException {
        List<String> names = new ArrayList<>();
        try (DirectoryStream<Path> children = Files.newDirectoryStream(directory)) {
            for (Path child : children) {
                String name = child.getFileName().toString();
                if (name.compareTo(startAfter) > 0) {
                    names.add(name);
                }
            }
        } catch (NoSuchFileException | NotDirectoryException e) {
            return List.of();
        } catch (DirectoryIteratorException e) {
            throw new IOException("Cannot list " + directory, e);
        }
        Collections.sort(names);
        return names;
    }

    @Override
    public InputStream read(Location location) throws IOException {
        return Files.newInputStream(pathOf(location));
    }

    @Override
    public InputFile open(Location location) throws IOException {
        return new LocalInputFile(location);
    }

    @Override
    public OutputFile create(Location location) throws IOException {
        return new LocalOutputFile(location, LocalOutputFile.Publish.IN_PLACE);
    }

    @Override
    public OutputFile replace(Location location) throws IOException {
        return new LocalOutputFile(location, LocalOutputFile.Publish.RENAME);
    }

    @Override
    public void putIfAbsent(Location location, byte[] content) throws IOException {
        OutputFile out;
        try {
            out = new LocalOutputFile(location, LocalOutputFile.Publish.LINK);
        } catch (AccessDeniedException | NotDirectoryException e) {
            throw new DeltaException(
                    "Cannot commit to %s: %s is not a folder that this process may write to. Correct the path or the permissions."
                            .formatted(
                                    location.parent(),
                                    e instanceof NotDirectoryException ? e.getFile() : "it"),
                    e);
        }
        try (out) {
            out.write(content);
            out.finish();
        }
    }

    @Override
    public void delete(Collection<Location> locations) throws IOException {
        for (Location location : locations) {
            Files.deleteIfExists(pathOf(location));
        }
    }

    @Override
    public void deleteDirectory(Location directory) throws IOException {
        try {
            Files.deleteIfExists(pathOf(directory));
        } catch (DirectoryNotEmptyException e) {
            // A writer has put a file there, so the folder stays.
        }
    }

    @Override
    public void createDirectory(Location directory) throws IOException {
        LocalOutputFile.createDirectories(pathOf(directory));
    }
}
