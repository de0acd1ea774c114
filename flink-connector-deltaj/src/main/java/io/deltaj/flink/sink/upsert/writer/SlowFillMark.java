package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.upsert.keys.DeletedKeys;
import io.deltaj.log.DeltaLog;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * An empty file that exists while a writer has spent long on filling its index at a barrier. If the
 * checkpoint times out over that, the restarted writer finds the mark and fills its whole index
 * before it runs, where nothing times out. Otherwise the job could fail in the same way for ever.
 */
final class SlowFillMark {
    private static final Duration SLOW = Duration.ofSeconds(5);

    private final Storage storage;
    private final Location location;
    private final LongSupplier nanoClock;
    private long startNanos;
    private boolean isSet;

    SlowFillMark(DeltaLog log, Subtask subtask, LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        this.storage = log.storage();
        this.location = log.root().child(DeletedKeys.DIRECTORY + "filling-v1-" + subtask.index());
    }

    /** Whether an earlier attempt of this writer left the mark. */
    boolean wasLeft() throws IOException {
        isSet = storage.status(location).isPresent();
        return isSet;
    }

    void start() {
        startNanos = nanoClock.getAsLong();
    }

    void setIfSlow() throws IOException {
        if (!isSet && nanoClock.getAsLong() - startNanos > SLOW.toNanos()) {
            storage.put(location, new byte[0]);
            isSet = true;
        }
    }

    void clear() throws IOException {
        if (isSet) {
            storage.delete(List.of(location));
            isSet = false;
        }
    }
}
