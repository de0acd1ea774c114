package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.log.action.AddFile;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Says when to look at the log for the commit of a writer's last flush, of which Flink tells the
 * writer nothing. The number of looks is limited, because the commit may never be recognised: a
 * flush can have no files, or lose them all before they are committed.
 */
final class CommitWatch {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(40);

    /** The pauses add up to more than Flink's default timeout for a checkpoint. */
    private static final int PAUSES = 14;

    /** The flush of an aborted checkpoint is committed with a later one. */
    private static final int LATER_BARRIERS = 5;

    /** With many tables, looks in the first second would only add requests. */
    private static final int PAUSES_SKIPPED_FOR_MANY = 5;

    private final int firstPause;
    private Set<String> paths = Set.of();
    private int pauses = PAUSES;
    private int barriersLeft;

    CommitWatch() {
        this(0);
    }

    private CommitWatch(int firstPause) {
        this.firstPause = firstPause;
    }

    static CommitWatch ofManyTables() {
        return new CommitWatch(PAUSES_SKIPPED_FOR_MANY);
    }

    /** Watches for this flush alone, since the earlier ones are committed no later. */
    synchronized void flushed(List<AddFile> files) {
        paths = Bin.paths(files);
        pauses = firstPause;
        barriersLeft = LATER_BARRIERS;
    }

    /** Starts over at a barrier without rows, and returns false if there is nothing to look for. */
    synchronized boolean renew() {
        if (barriersLeft == 0) {
            return false;
        }
        barriersLeft--;
        pauses = firstPause;
        return true;
    }

    /** Takes each file that the log adds. */
    synchronized void saw(String path) {
        if (paths.contains(path)) {
            paths = Set.of();
            pauses = PAUSES;
            barriersLeft = 0;
        }
    }

    /**
     * Returns the time until the next look, if there is one. It is partly random, so that writers
     * whose tiers fill with the same commit do not start, and then commit, at the same moment.
     */
    synchronized Optional<Duration> nextPause() {
        if (pauses == PAUSES) {
            return Optional.empty();
        }
        long millis = FIRST_PAUSE.toMillis() << pauses++;
        return Optional.of(
                Duration.ofMillis(millis + ThreadLocalRandom.current().nextLong(millis)));
    }
}
