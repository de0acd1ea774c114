package io.deltaj.flink.sync.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.sync.debezium.Redeliveries.Sent;
import io.deltaj.flink.sync.event.SourceTable;

import java.util.Arrays;
import java.util.Map;

/**
 * The changes that were passed on lately, so that their repeats can be dropped. A new entry takes
 * the slot of an old one. Forgetting is safe: a key's repeats are then all applied again, in order.
 */
final class SeenChanges {
    private static final int SLOTS = 1 << 17;

    // The fields of a slot. An insert has a count in place of a position.
    private static final int HIGH = 0;
    private static final int LOW = 1;
    private static final int MILLIS = 2;
    private static final int LSN = 3;
    private static final int COMMIT = 4;
    private static final int COUNT = 2;
    private static final int FIELDS = 5;

    private final KeyHasher hasher = KeyHasher.random();
    private final long[] slots = new long[SLOTS * FIELDS];

    /**
     * Whether a change is a repeat, and it or a later one of the key was passed on. One key's
     * changes have one partition, so all before that one were too. Their LSNs alone do not order
     * them, because an insert is logged before it waits for its key.
     */
    boolean isOvertaken(SourceTable table, Map<String, ?> key, Sent change, boolean repeat) {
        int slot = slotOf(table + JsonTree.write(key));
        Sent last = new Sent(slots[slot + COMMIT], slots[slot + LSN], slots[slot + MILLIS], 0);
        if (repeat && !change.isAfter(last)) {
            return true;
        }
        slots[slot + MILLIS] = change.changedAt();
        slots[slot + LSN] = change.lsn();
        slots[slot + COMMIT] = change.commit();
        return false;
    }

    /** Takes note of a change without a position, such as a snapshot's read. */
    void forget(SourceTable table, Map<String, ?> key) {
        slots[slotOf(table + JsonTree.write(key)) + MILLIS] = 0;
    }

    /**
     * Whether an insert into a table without a key was passed on.
     *
     * @param insert its table, place and values, which equal rows of one statement may share
     * @param repeat whether Debezium is known to have gone back to it
     */
    boolean hasInsert(String insert, boolean repeat) {
        int count = slotOf(insert) + COUNT;
        if (!repeat) {
            slots[count]++;
            return false;
        }
        return slots[count]-- > 0;
    }

    private int slotOf(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        hasher.sipHash(bytes, bytes.length);
        int slot = (int) (hasher.high() & (SLOTS - 1)) * FIELDS;
        if (slots[slot + HIGH] != hasher.high() || slots[slot + LOW] != hasher.low()) {
            Arrays.fill(slots, slot, slot + FIELDS, 0);
            slots[slot + HIGH] = hasher.high();
            slots[slot + LOW] = hasher.low();
        }
        return slot;
    }
}
