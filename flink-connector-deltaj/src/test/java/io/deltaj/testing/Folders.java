package io.deltaj.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** Looks at a table's folder behind the connector's back. */
public final class Folders {
    private Folders() {}

    /** Returns the size of each regular file by its path from the folder, without the log. */
    public static SortedMap<String, Long> sizes(Path folder) {
        SortedMap<String, Long> sizes = new TreeMap<>();
        entries(folder)
                .forEach(
                        (file, attributes) -> {
                            if (attributes.isRegularFile()
                                    && !file.startsWith(folder.resolve("_delta_log"))) {
                                sizes.put(folder.relativize(file).toString(), attributes.size());
                            }
                        });
        return sizes;
    }

    /**
     * Returns all files and folders below a folder. Unlike {@link Files#walk} it passes over those
     * that vanish meanwhile, since background threads create and delete temporary files at any
     * time.
     */
    public static SortedMap<Path, BasicFileAttributes> entries(Path folder) {
        SortedMap<Path, BasicFileAttributes> entries = new TreeMap<>();
        try {
            Files.walkFileTree(
                    folder,
                    new SimpleFileVisitor<>() {
                        @Override
                        public FileVisitResult preVisitDirectory(
                                Path directory, BasicFileAttributes attributes) {
                            return visitFile(directory, attributes);
                        }

                        @Override
                        public FileVisitResult visitFile(
                                Path file, BasicFileAttributes attributes) {
                            entries.put(file, attributes);
                            return FileVisitResult.CONTINUE;
                        }

                        @Override
                        public FileVisitResult visitFileFailed(Path file, IOException e)
                                throws IOException {
                            if (e instanceof NoSuchFileException && !file.equals(folder)) {
                                return FileVisitResult.CONTINUE;
                            }
                            throw e;
                        }
                    });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        entries.remove(folder);
        return entries;
    }

    public static long bytes(Path folder) {
        return sizes(folder).values().stream().mapToLong(Long::longValue).sum();
    }

    /** Writes a file that no commit names. */
    public static Path plant(Path file, Duration age) throws IOException {
        Files.createDirectories(file.getParent());
        return age(Files.writeString(file, "stray"), age);
    }

    /** Makes all files but the log's this old, and returns them. */
    public static List<Path> ageAll(Path folder, Duration age) throws IOException {
        List<Path> files = new ArrayList<>();
        for (String name : sizes(folder).keySet()) {
            files.add(age(folder.resolve(name), age));
        }
        return files;
    }

    public static Path age(Path file, Duration age) throws IOException {
        return Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(age)));
    }
}
