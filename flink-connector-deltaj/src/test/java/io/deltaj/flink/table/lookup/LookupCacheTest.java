package io.deltaj.flink.table.lookup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.AlterTable;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

class LookupCacheTest {
    private static final String COLUMNS = "id BIGINT, name STRING";

    @TempDir Path folder;

    private static LookupCache cache(Table table, String limit, MetadataColumn... metadata)
            throws IOException {
        List<ReadColumn> columns =
                table.readPlan().withMetadataColumns(List.of(metadata)).columns();
        TableOptions options =
                TableOptions.of(Map.of("path", table.path(), "lookup.max-size", limit));
        LookupCache cache =
                new LookupCache(
                        new LookupPlan(options, columns, List.of(0), null, null, ZoneOffset.UTC));
        cache.refresh();
        return cache;
    }

    private static List<String> names(LookupCache cache, long id) throws IOException {
        return cache.find(GenericRowData.of(id)).stream()
                .map(row -> row.getString(1).toString())
                .sorted()
                .toList();
    }

    private static List<Row> rows(long count, String name) {
        return LongStream.range(0, count).mapToObj(id -> Row.of(id, name)).toList();
    }

    private static void replaceFiles(Table table, List<AddFile> wanted) {
        List<AddFile> live = table.files();
        List<Action> actions = new ArrayList<>();
        live.stream()
                .filter(file -> !wanted.contains(file))
                .forEach(file -> actions.add(file.remove(0, true)));
        wanted.stream().filter(file -> !live.contains(file)).forEach(actions::add);
        table.commit("RESTORE", actions);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void theCacheEqualsTheTableThroughAppendsDeletesRewritesAndRestores(int seed)
            throws IOException {
        Random random = new Random(seed);
        Table table = TestTables.create(folder, COLUMNS, TestTables.DELETION_VECTORS);
        LookupCache cache = cache(table, "1mb");
        List<List<AddFile>> history = new ArrayList<>();

        for (int step = 0; step < 40; step++) {
            history.add(table.files());
            long divisor = 2 + random.nextInt(8);
            switch (random.nextInt(7)) {
                case 0, 1 -> table.append(rows(1 + random.nextInt(20), "step " + step));
                case 2, 3, 4 -> table.delete(row -> row.<Long>getFieldAs(0) % divisor == 1);
                case 5 -> replaceFiles(table, table.write(table.rows()));
                default ->
                        replaceFiles(table, history.get(Math.max(0, step - 1 - random.nextInt(3))));
            }
            if (random.nextInt(4) == 0) {
                continue;
            }
            cache.refresh();
            List<Row> rows = table.rows();
            assertThat(cache.contents().rows()).isEqualTo(rows.size());
            for (long id = 0; id < 20; id++) {
                Long wanted = id;
                assertThat(names(cache, id))
                        .isEqualTo(
                                rows.stream()
                                        .filter(row -> wanted.equals(row.getField(0)))
                                        .map(row -> row.<String>getFieldAs(1))
                                        .sorted()
                                        .toList());
            }
        }
        table.log().awaitMaintenance();
    }

    @Test
    void aRefreshReadsOnlyNewFiles() throws IOException {
        FaultyStorage storage = new FaultyStorage();
        Table table = TestTables.create(storage.path(folder), COLUMNS, TestTables.DELETION_VECTORS);
        table.append(rows(5, "old"));
        LookupCache cache = cache(table, "1mb");
        table.delete(row -> row.getField(0).equals(1L));
        table.append(rows(2, "new"));
        table.log().awaitMaintenance();
        storage.takeCalls();

        cache.refresh();

        assertThat(names(cache, 0)).containsExactly("new", "old");
        assertThat(names(cache, 1)).containsExactly("new");
        assertThat(storage.takeCalls()).filteredOn(call -> call.is(Op.OPEN, ".parquet")).hasSize(1);
        cache.refresh();
        assertThat(storage.takeCalls()).hasSizeLessThanOrEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLookupDuringARefreshGetsTheOldVersionOrWaitsIfBothDoNotFit(boolean bothFit)
            throws Exception {
        FaultyStorage storage = new FaultyStorage();
        Table table = TestTables.create(storage.path(folder), COLUMNS);
        table.append(rows(700, "old"));
        LookupCache cache = cache(table, bothFit ? "1mb" : "100kb");
        List<AddFile> next = new ArrayList<>(table.write(rows(500, "new")));
        next.addAll(table.write(rows(500, "newer")));
        replaceFiles(table, next);
        table.log().awaitMaintenance();
        FutureTask<List<String>> lookup = new FutureTask<>(() -> names(cache, 0));
        Thread task = new Thread(lookup);
        AtomicInteger opened = new AtomicInteger();
        storage.before(
                call -> {
                    if (call.is(Op.OPEN, ".parquet") && opened.incrementAndGet() == 2) {
                        task.start();
                        Await.until(
                                "the lookup ends or waits",
                                () -> lookup.isDone() || task.getState() == Thread.State.WAITING);
                    }
                });

        cache.refresh();

        assertThat(lookup.get()).isEqualTo(bothFit ? List.of("old") : List.of("new", "newer"));
        assertThat(names(cache, 0)).containsExactly("new", "newer");
    }

    @Test
    void theLimitHoldsForEachVersionAndNotForTwoTogether() throws IOException {
        Table table = TestTables.create(folder, COLUMNS);
        table.append(rows(700, "old"));
        LookupCache cache = cache(table, "100kb");

        replaceFiles(table, table.write(rows(700, "new")));
        cache.refresh();
        assertThat(names(cache, 699)).containsExactly("new");

        long version = table.append(rows(700, "more"));
        assertThatThrownBy(cache::refresh)
                .isInstanceOf(DeltaException.class)
                .hasMessageContainingAll(
                        table.path(), "version " + version, "'lookup.max-size' is 100 kb");
        assertThatThrownBy(() -> names(cache, 699)).hasMessageContaining("'lookup.max-size'");
        table.log().awaitMaintenance();
    }

    @Test
    void aTableThatIsMadeAnewIsFollowedAndAMissingOneFails() throws IOException {
        Path path = folder.resolve("t");
        Table table = TestTables.create(path, COLUMNS);
        table.append(rows(1, "first"));
        LookupCache cache = cache(table, "1mb");
        table.log().awaitMaintenance();

        FileUtils.deleteDirectory(path.toFile());
        table = TestTables.create(path, "name STRING, extra INT, id BIGINT");
        table.append(Row.of("second", 1, 0L));
        cache.refresh();
        assertThat(names(cache, 0)).containsExactly("second");

        table.log().awaitMaintenance();
        FileUtils.deleteDirectory(path.toFile());
        assertThatThrownBy(cache::refresh)
                .isInstanceOf(DeltaException.class)
                .hasMessageContaining(path.toString());
    }

    @Test
    void aColumnThatIsGoneFailsByName() throws IOException {
        Table table =
                TestTables.create(folder, COLUMNS, Map.of("delta.columnMapping.mode", "name"));
        LookupCache cache = cache(table, "1mb");
        new AlterTable(table.log()).renameColumn(List.of("name"), "title").commit();

        assertThatThrownBy(cache::refresh)
                .isInstanceOf(DeltaException.class)
                .hasMessageContaining("`name`");
        table.log().awaitMaintenance();
    }

    @Test
    void theCommitVersionOfEveryRowIsThatOfTheCache() throws IOException {
        Table table = TestTables.create(folder, COLUMNS);
        table.append(rows(1, "a"));
        LookupCache cache = cache(table, "1mb", MetadataColumn.COMMIT_VERSION);
        long version = table.append(rows(1, "b"));

        cache.refresh();

        assertThat(cache.find(GenericRowData.of(0L)))
                .extracting((RowData row) -> row.getLong(2))
                .containsExactly(version, version);
        table.log().awaitMaintenance();
    }
}
