package io.deltaj.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/**
 * Tables written by other engines, with the rows they must yield. Use it from a
 * {@code @TestFactory}, which is skipped as a whole when the corpus is absent.
 */
public final class Corpus {
    private Corpus() {}

    /**
     * One read of one table.
     *
     * @param name such as {@code spark/cdf}
     * @param spec the read's entry in {@code case.json}: id, version, from, to, columns, why
     */
    public record Read(String name, Path folder, JsonNode spec) {
        public Path table() {
            return folder.resolve("table");
        }

        /** Returns the version to read, or null for the latest. */
        public Long version() {
            return spec.has("version") ? spec.get("version").asLong() : null;
        }

        public List<String> columns() {
            return spec.get("columns").valueStream().map(JsonNode::asText).toList();
        }

        /** Returns the rows as sorted lines of {@link RowText}. */
        public List<String> expectedRows() {
            Path plain = folder.resolve("expected/" + spec.get("id").asText() + ".jsonl");
            try (InputStream in =
                    Files.exists(plain)
                            ? Files.newInputStream(plain)
                            : new GZIPInputStream(Files.newInputStream(Path.of(plain + ".gz")))) {
                return new String(in.readAllBytes(), UTF_8)
                        .lines()
                        .map(RowText::normalize)
                        .sorted()
                        .toList();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public String toString() {
            return name + " " + spec.get("id").asText();
        }
    }

    /** Returns the table of a case such as {@code spark/cdf}. Copy it before writing to it. */
    public static Path table(String name) {
        return Shared.path("corpus/" + name + "/table");
    }

    /** Returns every read of one kind: {@code snapshot}, {@code changes} or {@code error}. */
    public static List<Read> reads(String kind) {
        Path root = Shared.path("corpus");
        List<Read> reads = new ArrayList<>();
        try (Stream<Path> files = Files.walk(root, 3)) {
            for (Path file : files.filter(f -> f.endsWith("case.json")).sorted().toList()) {
                for (JsonNode spec : new ObjectMapper().readTree(file.toFile()).get("reads")) {
                    if (spec.get("kind").asText().equals(kind)) {
                        Path folder = file.getParent();
                        reads.add(new Read(root.relativize(folder).toString(), folder, spec));
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (reads.isEmpty()) {
            throw new IllegalStateException("No " + kind + " read in " + root);
        }
        return reads;
    }
}
