package io.deltaj.flink.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.deltaj.testing.Corpus;
import io.deltaj.testing.Corpus.Read;
import io.deltaj.testing.RowText;
import io.deltaj.testing.Sql;

import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Table;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Every read of the corpus, by path through the catalog. Several reads share one job. */
class CorpusSqlTest {
    private static final int READS_PER_JOB = 24;
    private static final Map<String, String> CAUSES =
            Map.of(
                    "invalid-protocol-version", "99",
                    "missing-metadata", "metadata",
                    "without-metadata", "metadata",
                    "missing-protocol", "protocol",
                    "without-protocol", "protocol",
                    "no-delta-log-folder", "_delta_log",
                    "versions-not-contiguous", "version 1");

    @TempDir Path warehouse;

    @TestFactory
    Stream<DynamicTest> snapshots() {
        return compare(
                Corpus.reads("snapshot"),
                read ->
                        "SELECT * FROM delta.`%s%s`"
                                .formatted(
                                        read.table(),
                                        read.version() == null ? "" : "@v" + read.version()));
    }

    @TestFactory
    Stream<DynamicTest> changes() {
        return compare(
                Corpus.reads("changes"),
                read ->
                        ("SELECT %s FROM delta.`%s$changes` /*+ OPTIONS('scan.start-version' ="
                                        + " '%s', 'scan.end-version' = '%s') */")
                                .formatted(
                                        read.columns().stream()
                                                .collect(Collectors.joining("`, `", "`", "`")),
                                        read.table(),
                                        read.spec().get("from"),
                                        read.spec().get("to")));
    }

    @TestFactory
    Stream<DynamicTest> errors() {
        Sql sql = Sql.batch(warehouse);
        return DynamicTest.stream(
                Corpus.reads("error").stream(),
                Read::toString,
                read -> {
                    String ending =
                            CAUSES.keySet().stream().filter(read.name()::endsWith).findAny().get();
                    String error = sql.error("SELECT * FROM delta.`%s`", read.table());
                    assertThat(error).contains(read.table().toString());
                    assertThat(error.replace(read.table().toString(), ""))
                            .containsIgnoringCase(CAUSES.get(ending));
                });
    }

    private Stream<DynamicTest> compare(List<Read> reads, Function<Read, String> query) {
        return IntStream.iterate(0, first -> first < reads.size(), first -> first + READS_PER_JOB)
                .mapToObj(i -> reads.subList(i, Math.min(reads.size(), i + READS_PER_JOB)))
                .flatMap(group -> compareGroup(group, query));
    }

    private Stream<DynamicTest> compareGroup(List<Read> group, Function<Read, String> query) {
        try {
            List<List<String>> rows = run(group, query);
            return DynamicTest.stream(
                    group.stream(),
                    Read::toString,
                    read -> assertRows(rows.get(group.indexOf(read)), read));
        } catch (Exception | AssertionError failure) {
            if (group.size() > 1) {
                // One job for each read shows which of them fails.
                return group.stream().flatMap(read -> compareGroup(List.of(read), query));
            }
            return Stream.of(
                    dynamicTest(
                            group.get(0).toString(),
                            () -> {
                                throw failure;
                            }));
        }
    }

    private static void assertRows(List<String> rows, Read read) {
        List<String> actual = rows.stream().sorted().toList();
        List<String> expected = read.expectedRows();
        assertThat(actual.size()).as("rows of %s", read).isEqualTo(expected.size());
        for (int i = 0; i < expected.size(); i++) {
            assertThat(actual.get(i)).isEqualTo(expected.get(i));
        }
    }

    private List<List<String>> run(List<Read> reads, Function<Read, String> query)
            throws Exception {
        Sql sql = Sql.batch(warehouse);
        List<List<String>> rows = new ArrayList<>();
        DataStream<String> all = null;
        for (Read read : reads) {
            Table table = sql.tables().sqlQuery(query.apply(read));
            assertThat(table.getResolvedSchema().getColumnNames()).isEqualTo(read.columns());
            String tag = rows.size() + " ";
            DataStream<String> tagged =
                    sql.tables()
                            .toDataStream(table)
                            .map(row -> tag + RowText.of(row), Types.STRING);
            all = all == null ? tagged : all.union(tagged);
            rows.add(new ArrayList<>());
        }
        try (var lines = all.executeAndCollect()) {
            while (lines.hasNext()) {
                String[] parts = lines.next().split(" ", 2);
                rows.get(Integer.parseInt(parts[0])).add(parts[1]);
            }
        }
        return rows;
    }
}
