package io.deltaj.flink.sync.writer;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.sink.reject.RowJson;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.event.SyncEvent.RowChange;

import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the changes that a later one of their key has overtaken because the key's type changed. A
 * Kafka key with a schema has its type among its bytes, so the key then moves to another partition.
 * A new key takes the slot of an old one.
 */
final class MovedKeys {
    private static final int SLOTS = 1 << 16;
    private static final int CACHED_SCHEMAS = 4096;

    // The fields of a slot, which describe its key's latest change.
    private static final int HIGH = 0;
    private static final int LOW = 1;
    private static final int MILLIS = 2;
    private static final int OFFSET = 3;
    private static final int TYPES = 4;
    private static final int KEEPS = 5;
    private static final int FIELDS = 6;

    private final IdentityHashMap<SourceSchema, KeyFields> keys = new IdentityHashMap<>();
    private final KeyHasher hasher = KeyHasher.random();
    private final DataOutputSerializer encoded = new DataOutputSerializer(64);
    private long[] slots = {};

    private record KeyFields(List<RowData.FieldGetter> getters, int types) {
        static KeyFields of(SourceSchema schema) {
            RowType row = schema.rowType();
            List<Integer> fields =
                    schema.key().stream().map(row::getFieldIndex).filter(i -> i >= 0).toList();
            return new KeyFields(
                    fields.stream()
                            .map(i -> RowData.createFieldGetter(row.getTypeAt(i).copy(true), i))
                            .toList(),
                    fields.stream()
                            .map(i -> row.getTypeAt(i).copy(true).asSummaryString())
                            .toList()
                            .hashCode());
        }
    }

    /** Returns the change itself, bad input in its place, or null if it is to be left out. */
    @Nullable SyncEvent check(RowChange change) throws IOException {
        SourcePosition position = change.position();
        SourceSchema schema = change.schema();
        if (position == null || schema.key().isEmpty() || schema.isInferred()) {
            return change;
        }
        if (keys.size() >= CACHED_SCHEMAS) {
            keys.clear();
        }
        KeyFields key = keys.computeIfAbsent(schema, KeyFields::of);
        if (key.getters.size() < schema.key().size() || !encode(change, key)) {
            return change;
        }
        int slot = slot();
        SourcePosition latest = new SourcePosition(slots[slot + MILLIS], slots[slot + OFFSET]);
        if (slots[slot + TYPES] != key.types && position.isBefore(latest)) {
            boolean needed =
                    slots[slot + KEEPS] != 0
                            && !change.repeated()
                            && change.row().getRowKind() != RowKind.DELETE;
            return needed ? refusal(change) : null;
        }
        slots[slot + MILLIS] = position.millis();
        slots[slot + OFFSET] = position.offset();
        slots[slot + TYPES] = key.types;
        slots[slot + KEEPS] = change.unchanged().size();
        return change;
    }

    /** Gives a number the same bytes in each type. Returns false for a key of another kind. */
    private boolean encode(RowChange change, KeyFields key) throws IOException {
        encoded.clear();
        write(String.valueOf(change.table().db()));
        write(String.valueOf(change.table().schema()));
        write(change.table().table());
        for (RowData.FieldGetter getter : key.getters) {
            Object value = getter.getFieldOrNull(change.row());
            if (value instanceof DecimalData decimal) {
                write(decimal.toBigDecimal().stripTrailingZeros().toPlainString());
            } else if (value instanceof byte[] bytes) {
                encoded.writeInt(bytes.length);
                encoded.write(bytes);
            } else if (value instanceof Comparable) {
                write(value.toString());
            } else {
                return false;
            }
        }
        return true;
    }

    private void write(String text) throws IOException {
        encoded.writeInt(text.length());
        encoded.writeChars(text);
    }

    private int slot() {
        if (slots.length == 0) {
            slots = new long[SLOTS * FIELDS];
        }
        hasher.sipHash(encoded.getSharedBuffer(), encoded.length());
        int slot = (int) (hasher.high() & (SLOTS - 1)) * FIELDS;
        if (slots[slot + HIGH] != hasher.high() || slots[slot + LOW] != hasher.low()) {
            Arrays.fill(slots, slot, slot + FIELDS, 0);
            slots[slot + HIGH] = hasher.high();
            slots[slot + LOW] = hasher.low();
        }
        return slot;
    }

    private static SyncEvent refusal(RowChange change) {
        return new SyncEvent.Unreadable(
                change.table(),
                Map.of(
                        "row",
                        new RowJson(change.schema().rowType(), change.unchanged())
                                .print(change.row())),
                "a change from before its key's type changed has come after a later one, which kept the stored values in place of this one's",
                "Set key.converter.schemas.enable=false, so that keys stay in their partitions, and take a new snapshot of the table");
    }
}
