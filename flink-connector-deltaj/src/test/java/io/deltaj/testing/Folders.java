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
import java.util.SortedMap;
import java.util.TreeMap;

/** Looks at a table's folder behind the connector's back. */
public final class Folders {
    private Folders() {}

    /** Returns the size of each regular file by its path from the folder, without the log. */
    public static SortedMap<String, Long> sizes(Path folder) {
        SortedMap<String, Long> sizes = new TreeMap<>();
        try {
            Files.walkFileTree(
                    folder,
                    new SimpleFileVisitor<>() {
                        @Override
                        public FileVisitResult visitFile(
                                Path file, BasicFileAttributes attributes) {
                            if (attributes.isRegularFile()
                                    && !file.startsWith(folder.resolve("_delta_log"))) {
                                sizes.put(folder.relativize(file).toString(), attributes.size());
                            }
                            return FileVisitResult.CONTINUE;
                        }

                        /**
                         * A sink's background threads create and delete temporary files at any
                         * time.
                         */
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
        return sizes;
    }

    public static long bytes(Path folder) {
        return sizes(folder).values().stream().mapToLong(Long::longValue).sum();
    }

    /** Writes a file that no commit names. */
    public static Path plant(Path file, Duration age) throws IOException {
        Files.createDirectories(file.getParent());
        return age(Files.writeString(file, "stray"), age);
    }

    public static Path age(Path file, Duration age) throws IOException {
        return Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(age)));
    }
}
