package io.deltaj.flink.data.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.key.KeyStatistics.Page;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

class KeyStatisticsTest {
    @TempDir Path dir;

    /** A key of a table, as it is now. */
    private record Keyed(
            Metadata metadata, PrimaryKey key, RowType type, KeyStatistics statistics) {
        static Keyed of(Table table, String... columns) {
            Metadata metadata = table.snapshot().getMetadata();
            PrimaryKey key = new PrimaryKey(List.of(columns));
            return new Keyed(
                    metadata,
                    key,
                    key.typeIn(metadata.schema()),
                    new KeyStatistics(table.log(), metadata, key));
        }

        KeyRanges ranges(RowData row) {
            KeyEncoder encoder = key.encoder(type);
            KeyRanges ranges = new KeyRanges(key, metadata);
            assertThat(encoder.encode(row)).isTrue();
            ranges.add(encoder.bytes(), encoder.length());
            return ranges;
        }

        List<Page> matchingPages(AddFile file, Object... values) throws IOException {
            KeyRanges ranges = ranges(TestTables.row(values));
            return statistics.pages(file).stream()
                    .filter(page -> ranges.mayMatch(page.bounds()))
                    .toList();
        }

        boolean matchesFile(AddFile file, Object... values) {
            return ranges(TestTables.row(values)).mayMatch(statistics.ofFile(file));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "name", "id"})
    void anOrderedKeyMatchesOnlyItsOwnPage(String mapping) throws IOException {
        Table table =
                TestTables.create(
                        dir,
                        "id BIGINT, name STRING, region STRING",
                        Map.of("delta.columnMapping.mode", mapping),
                        "region");
        List<RowData> rows =
                IntStream.range(0, 70_000)
                        .<RowData>mapToObj(i -> TestTables.row((long) i, name(i), "north"))
                        .toList();
        AddFile file = table.write(table.writePlan(table.rowType()), rows).get(0);
        Keyed keyed = Keyed.of(table, "id", "name", "region");

        assertTiles(keyed.statistics.pages(file), rows.size());
        for (int row : List.of(0, 20_479, 20_480, 45_678, 69_999)) {
            assertThat(keyed.matchesFile(file, (long) row, name(row), "north")).isTrue();
            assertThat(keyed.matchingPages(file, (long) row, name(row), "north"))
                    .singleElement()
                    .matches(page -> holds(page, row) && page.rowCount() < 22_000);
        }
        assertThat(keyed.matchingPages(file, 5L, name(60_000), "north")).isEmpty();
        assertThat(keyed.matchingPages(file, 5L, name(5), "south")).isEmpty();
        assertThat(keyed.matchesFile(file, 5L, name(5), "south")).isFalse();
        assertThat(keyed.matchesFile(file, 70_000L, name(5), "north")).isFalse();
        assertThat(keyed.matchesFile(file.withStats(null), 70_000L, name(5), "north")).isTrue();
        assertThat(Keyed.of(table, "region").matchingPages(file, "north")).hasSize(1);
    }

    /** The prefix is longer than what the log keeps, and the whole longer than a page's bounds. */
    private static String name(int row) {
        return "p".repeat(40) + (100_000 + row) + "s".repeat(40);
    }

    @Test
    void aFileThatLacksAKeyColumnHoldsNoKey() throws IOException {
        Table table = TestTables.create(dir, "id INT");
        table.append(Row.of(1));
        table.alter(old -> old.withSchema(old.schema().add("added", PrimitiveType.INTEGER)));
        Keyed keyed = Keyed.of(table, "added", "id");

        assertThat(keyed.matchingPages(table.files().get(0), 1, 1)).isEmpty();
        assertTiles(keyed.statistics.pages(table.files().get(0)), 1);
    }

    static List<Corpus.Read> snapshots() {
        return Corpus.reads("snapshot").stream().filter(read -> read.version() == null).toList();
    }

    @ParameterizedTest
    @MethodSource("snapshots")
    void noValueOfAnotherEngineLiesOutsideItsFileOrPage(Corpus.Read read) throws IOException {
        Table table = TestTables.open(read.table());
        List<AddFile> files = table.files().stream().limit(6).toList();
        Metadata metadata = table.snapshot().getMetadata();
        for (StructField column : metadata.schema().fields().stream().limit(40).toList()) {
            if (!KeyOrder.of(new PrimaryKey(List.of(column.name())), metadata).isEmpty()) {
                Keyed keyed = Keyed.of(table, column.name());
                for (AddFile file : files) {
                    assertCovered(table, keyed, file);
                }
            }
        }
    }

    private static void assertCovered(Table table, Keyed keyed, AddFile file) throws IOException {
        ReadPlan plan = ReadPlan.of(table.log().root(), keyed.metadata, keyed.type);
        KeyBounds ofFile = keyed.statistics.ofFile(file);
        List<Page> pages = keyed.statistics.pages(file);
        for (RowBatch batch : table.batches(plan, FileSlice.of(file), 0)) {
            for (int i = 0; i < batch.size(); i += 1 + batch.size() / 100) {
                long row = batch.rowIndex(i);
                if (!batch.row(i).isNullAt(0)) {
                    KeyRanges ranges = keyed.ranges(batch.row(i));
                    Page page = pages.stream().filter(p -> holds(p, row)).findFirst().orElseThrow();
                    assertThat(ranges.mayMatch(ofFile) && ranges.mayMatch(page.bounds()))
                            .as("%s in row %d of %s", keyed.key, row, file.path())
                            .isTrue();
                }
            }
        }
    }

    private static boolean holds(Page page, long row) {
        return row >= page.firstRow() && row < page.firstRow() + page.rowCount();
    }

    private static void assertTiles(List<Page> pages, long rows) {
        long next = 0;
        for (Page page : pages) {
            assertThat(page.firstRow()).isEqualTo(next);
            next += page.rowCount();
        }
        assertThat(next).isEqualTo(rows);
    }
}
