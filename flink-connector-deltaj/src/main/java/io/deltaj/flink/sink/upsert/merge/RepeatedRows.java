package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.RecordStore;
import io.deltaj.flink.sink.upsert.keys.RowAddress;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.util.MathUtils;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps a key's stored rows until the last of them is read. A key has several only if another
 * writer added duplicates. Its events then meet the one that the rule prefers, and replace them
 * all. It also keeps the row of a key that must wait for another.
 */
final class RepeatedRows implements Closeable {
    // A record has the key's previous record, the row's address, and the row.
    private static final int PREVIOUS = 0;
    private static final int ADDRESS = 8;
    private static final int ROW = 16;

    private static final int HEAP_BYTES = 1 << 20;

    private final MergePlan plan;
    private final RowDataSerializer serializer;
    private final RecordStore records;
    private final LongHashTable latest;
    private final List<String> paths = new ArrayList<>(List.of(ChangedKeys.NO_FILE));

    RepeatedRows(MergePlan plan, Path directory) throws IOException {
        this.plan = plan;
        this.serializer = EventBuffer.serializerOf(plan.stored.producedType());
        this.records = new RecordStore(directory, () -> HEAP_BYTES);
        this.latest = new LongHashTable(directory);
    }

    void add(long key, RowData row, String path, long position) throws IOException {
        if (!paths.get(paths.size() - 1).equals(path)) {
            paths.add(path);
        }
        long address = EventBuffer.append(records, ROW, serializer.toBinaryRow(row));
        latest.reserve(1);
        MemorySegment segment = records.segment(address);
        segment.putLong(
                RecordStore.offset(address) + PREVIOUS, latest.put(spread(key), key, address));
        segment.putLong(
                RecordStore.offset(address) + ADDRESS, RowAddress.of(paths.size() - 1, position));
    }

    /** Returns the row that the rule prefers among the key's last and those that were added. */
    RowData best(long key, RowData last) {
        RowData best = last;
        for (long address = latestOf(key);
                address != RecordStore.END;
                address = field(address, PREVIOUS)) {
            RowData other = EventBuffer.rowIn(records, address, ROW, serializer.getArity());
            if (!plan.rule.prefers(plan.storedOrder.encode(best), plan.storedOrder.encode(other))) {
                best = other;
            }
        }
        return best;
    }

    /** A row that was added, and where it lies. */
    record Stored(RowData row, String path, long position) {}

    /** Returns the row that was added last for a key. */
    @Nullable Stored last(long key) {
        long address = latestOf(key);
        if (address == RecordStore.END) {
            return null;
        }
        long row = field(address, ADDRESS);
        return new Stored(
                EventBuffer.rowIn(records, address, ROW, serializer.getArity()),
                paths.get(RowAddress.file(row)),
                RowAddress.row(row));
    }

    void addPositions(long key, RowCollector target) {
        for (long address = latestOf(key);
                address != RecordStore.END;
                address = field(address, PREVIOUS)) {
            long row = field(address, ADDRESS);
            target.add(paths.get(RowAddress.file(row)), RowAddress.row(row));
        }
    }

    private long latestOf(long key) {
        return latest.size() == 0 ? RecordStore.END : latest.get(spread(key), key);
    }

    /** The table places an entry by the upper bits of its hash. */
    private static long spread(long key) {
        return (long) MathUtils.longToIntWithBitMixing(key) << Integer.SIZE;
    }

    private long field(long address, int field) {
        return records.segment(address).getLong(RecordStore.offset(address) + field);
    }

    @Override
    public void close() throws IOException {
        try (records) {
            latest.close();
        }
    }
}
