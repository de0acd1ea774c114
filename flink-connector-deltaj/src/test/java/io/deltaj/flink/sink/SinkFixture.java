package io.deltaj.flink.sink;

import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;

import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A table behind a faulty store, and the jobs that a test runs on it. */
abstract class SinkFixture {
    final FaultyStorage store = new FaultyStorage();
    private final List<SinkHarness> jobs = new ArrayList<>();
    Path table;

    @BeforeEach
    void placeTable(@TempDir Path folder) {
        table = folder.resolve("calls");
    }

    @AfterEach
    void stopJobs() throws Exception {
        store.heal();
        IOUtils.closeAll(jobs);
    }

    DeltaSinkBuilder sink() {
        return sink(Tables.CALLS);
    }

    DeltaSinkBuilder sink(RowType type) {
        return DeltaSink.builder(store.path(table), type);
    }

    SinkHarness streaming(DeltaSinkBuilder sink) {
        jobs.add(SinkHarness.streaming(sink.build()));
        return jobs.get(jobs.size() - 1);
    }

    SinkHarness batch(DeltaSinkBuilder sink) {
        jobs.add(SinkHarness.batch(sink.build()));
        return jobs.get(jobs.size() - 1);
    }

    long version() {
        return Tables.latest(table).getVersion();
    }

    List<Integer> ids() {
        return Tables.ids(table);
    }

    List<String> rows() {
        return Tables.rows(table);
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
