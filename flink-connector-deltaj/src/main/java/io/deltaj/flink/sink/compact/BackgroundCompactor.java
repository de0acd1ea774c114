package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.compact.Compaction.Round;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Compacts a sink's table in the background. It commits optimistically, like any other writer, and
 * keeps no state in checkpoints.
 */
@Internal
public final class BackgroundCompactor extends BackgroundTask {
    private final Compaction compaction;
    private final AtomicLong commits = new AtomicLong();

    private BackgroundCompactor(
            DeltaLog log, TableOptions options, WriterResources resources, Duration retryPause) {
        super("compaction", log.root(), retryPause);
        this.compaction = new Compaction(log, options, resources, rows -> checkOpen());
    }

    /** Whether a sink with these options should compact this table. */
    public static boolean isEnabled(TableOptions options, Metadata metadata, boolean keyed) {
        return options.find(DeltaOptions.SINK_AUTO_COMPACT)
                .orElseGet(
                        () ->
                                keyed
                                        || TableProperty.AUTO_COMPACT.get(
                                                options.table().toString(),
                                                metadata.configuration()));
    }

    /** Starts the thread, which does nothing before the first {@link #committed}. */
    public static BackgroundCompactor start(
            DeltaLog log, TableOptions options, WriterResources resources) {
        return start(log, options, resources, RETRY_PAUSE);
    }

    static BackgroundCompactor start(
            DeltaLog log, TableOptions options, WriterResources resources, Duration retryPause) {
        BackgroundCompactor compactor =
                new BackgroundCompactor(log, options, resources, retryPause);
        compactor.startThread();
        return compactor;
    }

    /** Returns how many files needed compaction when the last round was planned. */
    public long backlogFiles() {
        return compaction.backlogFiles();
    }

    public long commits() {
        return commits.get();
    }

    /**
     * A rewrite leaves at most one small file for each bin, so each round gets rid of a small file
     * or of a deletion vector, and two rounds for each candidate are enough. The limit matters only
     * if other writers keep adding work: a job that is ending must not wait for that work.
     */
    @Override
    void work() throws IOException {
        Round round = runRound();
        for (int left = 2 * compaction.candidates();
                round != Round.NOTHING_DUE && left > 0;
                left--) {
            round = runRound();
        }
    }

    private Round runRound() throws IOException {
        checkOpen();
        Round round = compaction.runRound();
        commits.addAndGet(round == Round.COMMITTED ? 1 : 0);
        return round;
    }
}
