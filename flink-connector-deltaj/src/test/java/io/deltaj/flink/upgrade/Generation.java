package io.deltaj.flink.upgrade;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one release has stored: a folder for each {@link CopyJob}, the {@link RulesJob} and the
 * {@link MirrorJob}, and a warehouse.
 */
record Generation(String number) {
    static final Path ROOT = Path.of("src/test/resources/generations");
    static final String WAREHOUSE = "warehouse";

    static Stream<Generation> all() {
        return Stream.of(ROOT.toFile().list()).map(Generation::new);
    }

    static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile).toList();
        }
    }

    Path folder(String part) {
        return ROOT.resolve(number).resolve(part);
    }

    void copy(String part, Path to) throws IOException {
        copy(folder(part), to);
    }

    static void copy(Path from, Path to) throws IOException {
        for (Path file : files(from)) {
            Path target = to.resolve(from.relativize(file));
            Files.createDirectories(target.getParent());
            Files.copy(file, target);
        }
    }
}
