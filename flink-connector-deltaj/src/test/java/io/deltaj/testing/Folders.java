package io.deltaj.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Looks at a table's folder behind the connector's back. */
public final class Folders {
    private Folders() {}

    /** Returns the size of each regular file by its path from the folder, without the log. */
    public static SortedMap<String, Long> sizes(Path folder) {
        SortedMap<String, Long> sizes = new TreeMap<>();
        try (Stream<Path> files = Files.walk(folder)) {
            files.filter(
                            file ->
                                    Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                                            && !file.startsWith(folder.resolve("_delta_log")))
                    .forEach(
                            file ->
                                    sizes.put(
                                            folder.relativize(file).toString(),
                                            file.toFile().length()));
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
