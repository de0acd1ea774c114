package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.write.BackgroundPool;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.compact.Compaction.Round;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * Compacts a sink's table in the background. It commits optimistically, like any other writer, and
 * keeps no state in checkpoints.
 */
@Internal
public final class BackgroundCompactor extends BackgroundTask {
    private final Compaction compaction;
    private final CommitWatch watch;
    private final @Nullable BackgroundPool pool;
    private final AtomicLong commits = new AtomicLong();

    BackgroundCompactor(
            DeltaLog log,
            TableOptions options,
            WriterResources resources,
            CompactionScope scope,
            CommitWatch watch,
            Duration retryPause) {
        super("compaction", log.root(), retryPause, resources.background());
        this.pool = resources.background();
        this.watch = watch;
        this.compaction =
                new Compaction(
                        log,
                        options,
                        pool == null ? resources : resources.withBudget(pool::budgetOfOneThread),
                        scope,
                        watch::saw,
                        rows -> checkOpen());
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

    /**
     * Returns compaction's gauges by metric name.
     *
     * @param compactor gives null until there is one
     * @param otherFailures counted with compaction's own
     */
    public static Map<String, LongSupplier> gauges(
            Supplier<@Nullable BackgroundCompactor> compactor, LongSupplier otherFailures) {
        return Map.of(
                "compactionBacklogFiles",
                () -> valueOf(compactor.get(), BackgroundCompactor::backlogFiles),
                "numCompactions",
                () -> valueOf(compactor.get(), BackgroundCompactor::commits),
                "numCompactionFailures",
                () ->
                        valueOf(compactor.get(), BackgroundTask::failures)
                                + otherFailures.getAsLong());
    }

    private static long valueOf(
            @Nullable BackgroundCompactor compactor, ToLongFunction<BackgroundCompactor> gauge) {
        return compactor == null ? 0 : gauge.applyAsLong(compactor);
    }

    /**
     * Starts a compactor of the whole table, which does nothing before the first {@link
     * #committed}.
     */
    public static BackgroundCompactor start(
            DeltaLog log, TableOptions options, WriterResources resources) {
        return start(log, options, resources, RETRY_PAUSE);
    }

    static BackgroundCompactor start(
            DeltaLog log, TableOptions options, WriterResources resources, Duration retryPause) {
        return new BackgroundCompactor(
                log,
                options,
                resources,
                new WholeTable(CompactionPolicy.of(options)),
                new CommitWatch(),
                retryPause);
    }

    /** Returns how many files needed compaction when the last round was planned. */
    public long backlogFiles() {
        return compaction.backlogFiles();
    }

    boolean isRewriting() {
        return compaction.isRewriting();
    }

    @Override
    Optional<Duration> pauseBeforeRepeat() {
        return compaction.isForbidden() ? Optional.empty() : watch.nextPause();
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
        if (round == Round.COMMITTED) {
            commits.incrementAndGet();
            if (pool != null) {
                pool.countCompaction();
            }
        }
        return round;
    }
}
