package io.deltaj.testing;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The read-only corpus and data sets, in the folder that {@code -Ddeltaj.shared} names. */
public final class Shared {
    private static final Pattern VERSION = Pattern.compile("0{17}(\\d{3})\\.");

    private Shared() {}

    /** Resolves a path such as {@code data/birdstrikes.csv}, or skips the test. */
    public static Path path(String relative) {
        String root = System.getProperty("deltaj.shared", "");
        assumeFalse(root.isBlank(), "Set -Ddeltaj.shared to the folder with corpus/ and data/");
        return Path.of(root).toAbsolutePath().normalize().resolve(relative);
    }

    /**
     * Makes a writable copy of a folder and returns it. Whatever the originals' times, the copies
     * are an hour old, and a log's files a second apart by version. A commit's time is its file's,
     * pushed past the one before, so commits copied in one instant would lie in the future.
     */
    public static Path copy(Path from, Path to) {
        Instant start = Instant.now().minus(Duration.ofHours(1));
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Path target = to.resolve(from.relativize(file));
                if (Files.isDirectory(file)) {
                    Files.createDirectories(target);
                } else {
                    Files.write(target, Files.readAllBytes(file));
                    Matcher version = VERSION.matcher(file.getFileName().toString());
                    long seconds = version.lookingAt() ? Long.parseLong(version.group(1)) : 0;
                    Files.setLastModifiedTime(target, FileTime.from(start.plusSeconds(seconds)));
                }
            }
            return to;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
