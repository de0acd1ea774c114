package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.sync.event.SourcePosition;

import org.jspecify.annotations.Nullable;

/**
 * The latest change of each recently changed key, for all of a subtask's tables. A full bucket
 * forgets its oldest change, and notes how late that was. It is thread-safe.
 */
final class KeyPositions {
    private static final int WAYS = 8;

    // The fields of an entry.
    private static final int MILLIS = 0;
    private static final int OFFSET = 1;
    private static final int HIGH = 2;
    private static final int LOW = 3;
    private static final int DETAILS = 4;
    private static final int FIELDS = 5;

    /** A bucket starts with a time and an offset that bound the changes it has forgotten. */
    private static final int HEAD = 2;

    private static final int BUCKET = HEAD + WAYS * FIELDS;

    private final int buckets;
    private long[] slots = {};

    /**
     * @param types stands for the types that the source's key had
     * @param keeps whether the change kept stored values
     */
    record Latest(SourcePosition position, int types, boolean keeps) {}

    /** Allocates its memory at the first key. */
    KeyPositions(int keys) {
        this.buckets = keys / WAYS;
    }

    synchronized @Nullable Latest get(KeyHasher key) {
        int at = find(key);
        return at < 0
                ? null
                : new Latest(
                        positionAt(at),
                        (int) (slots[at + DETAILS] >> 1),
                        (slots[at + DETAILS] & 1) != 0);
    }

    /** Whether it may have forgotten a change of this key that follows a position. */
    synchronized boolean mayHaveForgotten(KeyHasher key, SourcePosition position) {
        return position.isBefore(positionAt(bucketOf(key)));
    }

    synchronized void put(KeyHasher key, Latest change) {
        int at = find(key);
        if (at < 0) {
            int bucket = bucketOf(key);
            at = oldestIn(bucket);
            slots[bucket + MILLIS] = Math.max(slots[bucket + MILLIS], slots[at + MILLIS]);
            slots[bucket + OFFSET] = Math.max(slots[bucket + OFFSET], slots[at + OFFSET]);
        }
        slots[at + HIGH] = key.high();
        slots[at + LOW] = key.low();
        slots[at + MILLIS] = change.position.millis();
        slots[at + OFFSET] = change.position.offset();
        slots[at + DETAILS] = ((long) change.types << 1) | (change.keeps ? 1 : 0);
    }

    private int find(KeyHasher key) {
        int bucket = bucketOf(key);
        for (int at = bucket + HEAD; at < bucket + BUCKET; at += FIELDS) {
            if (slots[at + HIGH] == key.high() && slots[at + LOW] == key.low()) {
                return at;
            }
        }
        return -1;
    }

    private int oldestIn(int bucket) {
        int oldest = bucket + HEAD;
        for (int at = oldest + FIELDS; at < bucket + BUCKET; at += FIELDS) {
            int byTime = Long.compare(slots[at + MILLIS], slots[oldest + MILLIS]);
            if (byTime < 0 || (byTime == 0 && slots[at + OFFSET] < slots[oldest + OFFSET])) {
                oldest = at;
            }
        }
        return oldest;
    }

    private int bucketOf(KeyHasher key) {
        if (slots.length == 0) {
            slots = new long[buckets * BUCKET];
        }
        return Math.floorMod(key.high(), buckets) * BUCKET;
    }

    private SourcePosition positionAt(int at) {
        return new SourcePosition(slots[at + MILLIS], slots[at + OFFSET]);
    }
}
