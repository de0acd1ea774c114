package io.deltaj.testing;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The read-only corpus and data sets, in the folder that {@code -Ddeltaj.shared} names. */
public final class Shared {
    private Shared() {}

    /** Resolves a path such as {@code data/birdstrikes.csv}, or skips the test. */
    public static Path path(String relative) {
        String root = System.getProperty("deltaj.shared", "");
        assumeFalse(root.isBlank(), "Set -Ddeltaj.shared to the folder with corpus/ and data/");
        return Path.of(root).toAbsolutePath().normalize().resolve(relative);
    }

    /** Makes a writable copy of a folder and returns it. */
    public static Path copy(Path from, Path to) {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Path target = to.resolve(from.relativize(file));
                if (Files.isDirectory(file)) {
                    Files.createDirectories(target);
                } else {
                    Files.write(target, Files.readAllBytes(file));
                }
            }
            return to;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
