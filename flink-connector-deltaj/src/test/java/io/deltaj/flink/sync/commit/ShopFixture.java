package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.mirror.TableMirror;
import io.deltaj.flink.sync.mirror.TrailStore;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.testing.AwaitBackgroundWork;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.SyncDriver;
import io.deltaj.testing.SyncDriver.Checkpoint;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A warehouse behind a faulty store, and sinks that write its database {@code shop} without a job.
 */
abstract class ShopFixture {
    private static final SourceSchema IDS = SourceSchema.of(TestTables.rowType("id INT"));

    final FaultyStorage store = new FaultyStorage();
    private final List<Run> runs = new ArrayList<>();
    Path warehouse;

    @BeforeEach
    void placeWarehouse(@TempDir Path folder) {
        warehouse = folder;
    }

    @AfterEach
    void stopRuns() throws Exception {
        store.heal();
        IOUtils.closeAll(runs);
    }

    Run start(String... options) {
        return start(true, options);
    }

    Run start(boolean checkpointed, String... options) {
        Map<String, String> all =
                new HashMap<>(
                        Map.of("warehouse", store.path(warehouse), "sink.auto-compact", "false"));
        for (int i = 0; i < options.length; i += 2) {
            all.put(options[i], options[i + 1]);
        }
        runs.add(new Run(SyncSpec.parse(all, null), checkpointed));
        return runs.get(runs.size() - 1);
    }

    Run continuing() {
        return start("sink.on-stale-state", "continue");
    }

    Path folder(String table) {
        return warehouse.resolve("shop.db").resolve(table);
    }

    Table table(String name) {
        return TestTables.open(folder(name));
    }

    long version(String name) {
        return table(name).snapshot().getVersion();
    }

    void delete(String table) throws Exception {
        AwaitBackgroundWork.logUpkeep();
        FileUtils.deleteDirectory(folder(table).toFile());
    }

    static SourceTable source(String table) {
        return SourceTable.of("shop", table);
    }

    /** Returns a row of a table without a key, where a repeated commit would show. */
    static SyncEvent row(String table, int id) {
        return SyncEvent.row(source(table), IDS, TestTables.row(id));
    }

    static SyncEvent truncate(String table) {
        return new SyncEvent.TruncateTable(source(table));
    }

    static SyncEvent drop(String table) {
        return new SyncEvent.DropTable(source(table));
    }

    /** Ends a task at once, where an I/O error would be read back or retried. */
    static FaultyStorage.Hook crashAt(Op op, String pathPart) {
        return FaultyStorage.once(
                op,
                pathPart,
                call -> {
                    throw new Crash();
                });
    }

    static final class Crash extends Error {
        private static final long serialVersionUID = 1L;
    }

    /** One sink with one writer. */
    static final class Run implements AutoCloseable {
        final SyncSpec spec;
        final SyncDriver commits;
        private final boolean checkpointed;
        private final Map<TableName, TableMirror> mirrors = new LinkedHashMap<>();
        private TrailStore trails =
                new TrailStore(WriterResources.standalone().temporaryDirectory());
        private boolean restarted;

        private Run(SyncSpec spec, boolean checkpointed) {
            this.spec = spec;
            this.checkpointed = checkpointed;
            this.commits = new SyncDriver(spec, checkpointed);
        }

        Run write(SyncEvent... events) throws IOException {
            for (SyncEvent event : events) {
                mirrors.computeIfAbsent(
                                spec.names().targetOf(event.table()),
                                name ->
                                        new TableMirror(
                                                spec,
                                                name,
                                                WriterResources.standalone(),
                                                trails,
                                                checkpointed,
                                                restarted))
                        .apply(event);
            }
            return this;
        }

        Run flush(boolean endOfInput) throws IOException {
            for (TableMirror mirror : mirrors.values()) {
                commits.add(mirror.flush(endOfInput));
            }
            return this;
        }

        /** Takes a checkpoint that is not complete yet. */
        Checkpoint barrier() throws IOException {
            return flush(false).commits.barrier();
        }

        /** Takes a checkpoint and completes it. */
        Checkpoint checkpoint() throws IOException {
            Checkpoint taken = barrier();
            commits.complete();
            return taken;
        }

        boolean isSettled() {
            return mirrors.values().stream().allMatch(TableMirror::isSettled);
        }

        void endInput() throws IOException {
            flush(true).commits.endInput();
        }

        Run restore(Checkpoint checkpoint) throws Exception {
            loseWriters();
            commits.restore(checkpoint);
            return this;
        }

        Run failOver() throws Exception {
            loseWriters();
            commits.failOver();
            return this;
        }

        private void loseWriters() throws Exception {
            IOUtils.closeAll(mirrors.values());
            mirrors.clear();
            trails.close();
            trails = new TrailStore(WriterResources.standalone().temporaryDirectory());
            restarted = true;
        }

        @Override
        public void close() throws Exception {
            loseWriters();
            commits.close();
        }
    }
}
