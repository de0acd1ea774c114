package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.log.DeltaLog;
import io.deltaj.testing.Await;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.RowText;
import io.deltaj.testing.Shared;
import io.deltaj.testing.Sql;

import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** deltaj appends to the tables that Spark made, and Spark carries on with them. */
class AppendToSparkTablesIT {
    @TempDir Path folder;

    @TestFactory
    Stream<DynamicTest> sparkReadsFiltersAndWritesAfterOurAppendAndCheckpoint() {
        List<Corpus.Read> tables =
                Corpus.reads("snapshot").stream()
                        .filter(read -> read.name().startsWith("spark/") && read.version() == null)
                        .filter(read -> !read.name().equals("spark/identity"))
                        .toList();
        assertThat(tables).hasSize(13);
        return tables.stream().map(read -> dynamicTest(read.name(), () -> appendAndHandBack(read)));
    }

    @Test
    void identityColumnsAreRefusedByName() {
        Path table = Shared.copy(Corpus.table("spark/identity"), folder.resolve("t"));
        long version = DeltaLog.forTable(table.toString()).update().getVersion();

        assertThat(Sql.batch(folder).error("INSERT INTO %s VALUES (1, 'a', 1)", Spark.name(table)))
                .contains(table.toString())
                .containsIgnoringCase("identity");
        assertThat(DeltaLog.forTable(table.toString()).update().getVersion()).isEqualTo(version);
    }

    /** Spark prunes files for a WHERE clause, and reads all of them for a count_if. */
    private static void checkPartitionPruning(Path table, long id) throws Exception {
        String name = Spark.name(table);
        String samePartition =
                DeltaLog.forTable(table.toString())
                        .update()
                        .getMetadata()
                        .partitionColumns()
                        .stream()
                        .map(
                                column ->
                                        "`%s` <=> (SELECT first(`%s`) FROM %s WHERE id = %d)"
                                                .formatted(column, column, name, id))
                        .collect(Collectors.joining(" AND "));
        if (!samePartition.isEmpty()) {
            assertThat(Spark.rows("SELECT count(*) FROM %s WHERE %s", name, samePartition))
                    .isEqualTo(
                            Spark.rows(
                                    "SELECT count_if(same) FROM (SELECT %s AS same FROM %s)",
                                    samePartition, name))
                    .doesNotContain("[0]");
        }
    }

    private void appendAndHandBack(Corpus.Read read) throws Exception {
        Path table = Shared.copy(read.table(), folder.resolve(read.name()));
        String name = Spark.name(table);
        String others =
                read.columns().stream()
                        .skip(1)
                        .map(column -> "`" + column + "`")
                        .collect(Collectors.joining(", "));
        long shift =
                1
                        + read.expectedRows().stream()
                                .mapToLong(AppendToSparkTablesIT::id)
                                .max()
                                .orElseThrow();
        List<String> added = shifted(read.expectedRows(), shift);
        List<String> expected = new ArrayList<>(read.expectedRows());
        expected.addAll(added);

        Sql flink = Sql.batch(folder.resolve("warehouse"));
        flink.run("ALTER TABLE %s SET ('delta.checkpointInterval' = '1')", name);
        flink.run("INSERT INTO %s SELECT id + %d, %s FROM %s", name, shift, others, name);
        keepOnlyOurCheckpoint(table);

        assertThat(Spark.rows("SELECT * FROM %s", name))
                .isEqualTo(expected.stream().sorted().toList());
        // The extremes of the new ids are where wrong statistics would hide a row.
        long low = added.stream().mapToLong(AppendToSparkTablesIT::id).min().orElseThrow();
        long high = added.stream().mapToLong(AppendToSparkTablesIT::id).max().orElseThrow();
        assertThat(Spark.rows("SELECT * FROM %s WHERE id = %d OR id >= %d", name, low, high))
                .isEqualTo(
                        added.stream().filter(row -> id(row) == low || id(row) == high).toList());

        checkPartitionPruning(table, low);

        Spark.sql(
                "INSERT INTO %s SELECT id + %d, %s FROM %s WHERE id >= %d",
                name, shift, others, name, low);
        expected.addAll(shifted(added, shift));
        assertThat(Spark.lines(flink.collect("SELECT * FROM %s", name)))
                .isEqualTo(expected.stream().sorted().toList());
        if (read.name().equals("spark/modern")) {
            assertThat(Spark.rows("SELECT count(DISTINCT _metadata.row_id) FROM %s", name))
                    .containsExactly("[" + expected.size() + "]");
        }
    }

    /** Leaves Spark no way to the table's state but the checkpoint that deltaj wrote. */
    private static void keepOnlyOurCheckpoint(Path table) throws Exception {
        long version = DeltaLog.forTable(table.toString()).update().getVersion();
        Path log = table.resolve("_delta_log");
        Path last = log.resolve("_last_checkpoint");
        Await.until(
                "the checkpoint is written",
                () ->
                        Files.exists(last)
                                && Files.readString(last).contains("\"version\":" + version + ","));
        try (Stream<Path> files = Files.list(log)) {
            for (Path file : files.toList()) {
                String name = file.getFileName().toString();
                if (name.matches("\\d{20}\\..*")
                        && Long.parseLong(name.substring(0, 20)) < version) {
                    Files.delete(file);
                }
            }
        }
    }

    private static List<String> shifted(List<String> rows, long shift) {
        return rows.stream()
                .map(
                        row ->
                                RowText.normalize(
                                        "[" + (id(row) + shift) + row.substring(row.indexOf(','))))
                .sorted()
                .toList();
    }

    private static long id(String row) {
        return Long.parseLong(row.substring(1, row.indexOf(',')));
    }
}
