package io.deltaj.flink.sink;

import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Folders;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A table behind a faulty store, and the jobs that a test runs on it. */
public abstract class SinkFixture {
    static final RowType CALLS = TestTables.rowType("id INT, city STRING");

    protected final FaultyStorage store = new FaultyStorage();
    private final List<SinkHarness> jobs = new ArrayList<>();
    protected Path path;

    /** The table as other engines see it, past the faulty store. */
    protected Table table;

    @BeforeEach
    void placeTable(@TempDir Path folder) {
        path = folder.resolve("calls");
        table = TestTables.open(path);
    }

    @AfterEach
    void stopJobs() throws Exception {
        store.heal();
        IOUtils.closeAll(jobs);
    }

    DeltaSinkBuilder sink() {
        return sink(CALLS);
    }

    DeltaSinkBuilder sink(RowType type) {
        return DeltaSink.builder(store.path(path), type);
    }

    /** Returns a keyed sink for the table of {@link People}. */
    protected DeltaSinkBuilder keyedSink() {
        return keyedSink(People.COLUMNS, "id");
    }

    /** Returns a sink with a primary key and without compaction. */
    protected DeltaSinkBuilder keyedSink(String columns, String... key) {
        return sink(TestTables.rowType(columns))
                .primaryKey(key)
                .option("sink.auto-compact", "false");
    }

    protected SinkHarness streaming(DeltaSinkBuilder sink) {
        jobs.add(SinkHarness.streaming(sink.build()));
        return jobs.get(jobs.size() - 1);
    }

    protected SinkHarness batch(DeltaSinkBuilder sink) {
        jobs.add(SinkHarness.batch(sink.build()));
        return jobs.get(jobs.size() - 1);
    }

    long version() {
        return table.snapshot().getVersion();
    }

    List<Integer> ids() {
        return table.ids();
    }

    List<String> rows() {
        return table.lines();
    }

    List<Path> dataFiles() {
        return Folders.sizes(path).keySet().stream()
                .filter(name -> name.endsWith(".parquet"))
                .map(path::resolve)
                .toList();
    }

    /** Returns rows of {@link #CALLS} with these ids. */
    static RowData[] calls(int... ids) {
        return Arrays.stream(ids)
                .mapToObj(id -> TestTables.row(id, "city" + id % 3))
                .toArray(RowData[]::new);
    }

    /** Runs a batch job. */
    static void insert(DeltaSinkBuilder sink, RowData... rows) throws Exception {
        try (SinkHarness job = SinkHarness.batch(sink.build())) {
            job.start(1).write(rows).endInput();
        }
    }

    /** Lets another engine take the version that the sink is about to put. */
    protected void beforeNextCommit(Runnable other) {
        store.before(atNextCommit(other::run));
    }

    /** Returns a hook that runs once, just before or after the next log entry is put. */
    static FaultyStorage.Hook atNextCommit(ThrowingRunnable<Exception> action) {
        return FaultyStorage.once(
                Op.PUT_IF_ABSENT,
                ".json",
                call -> {
                    try {
                        action.run();
                    } catch (IOException | RuntimeException e) {
                        throw e;
                    } catch (Exception e) {
                        throw new IllegalStateException(e);
                    }
                });
    }

    /** Ends a task at once, where an I/O error would be read back or retried. */
    static void crash() {
        throw new Crash();
    }

    static final class Crash extends Error {
        private static final long serialVersionUID = 1L;
    }
}
