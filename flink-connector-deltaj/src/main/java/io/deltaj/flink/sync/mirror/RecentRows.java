package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent.RowChange;
import io.deltaj.flink.sync.step.Alteration;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.BinaryRowDataSerializer;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.StringValue;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The latest rows of one table. A truncate that arrives after rows which follow it in the source
 * empties the table, and those rows are then applied again. That is exact under every merge rule,
 * and needs no key.
 *
 * <p>The rows lie in chunks of a {@link RowRing}. Each chunk starts with the address of the one
 * before it and a bound for all earlier positions, so the heap holds only the last address.
 */
final class RecentRows {
    private static final int HEADER_BYTES = 3 * Long.BYTES + Integer.BYTES;
    private static final int CHUNK_BYTES = 32 << 10;
    private static final int MAX_ROW_BYTES = 16 << 20;

    /** Inferred schemas differ with each pattern of nulls. */
    private static final int MAX_SCHEMAS = 256;

    /** It writes rows of any arity. */
    private static final BinaryRowDataSerializer ROWS = new BinaryRowDataSerializer(0);

    private final RowRing ring;
    private final List<SourceSchema> schemas = new ArrayList<>();
    private final Map<SourceSchema, Integer> schemaIds = new HashMap<>();
    private @Nullable DataOutputSerializer chunk;
    private @Nullable SourceSchema lastSchema;
    private int lastSchemaId;
    private long lastChunk = RowRing.NOWHERE;
    private boolean amidUpdate;

    // No row of the table has a later time or offset.
    private long millis = Long.MIN_VALUE;
    private long offset = Long.MIN_VALUE;

    /** {@code length} includes the header. */
    private record Chunk(long address, int length) {}

    /** Takes the position of the latest row that the table has already. */
    RecentRows(RowRing ring, @Nullable SourcePosition stored) {
        this.ring = ring;
        raiseBound(stored);
    }

    /** Takes a row that the table has taken. */
    void add(RowChange change) throws IOException {
        SourcePosition position = change.position();
        if (position == null
                || !(change.row() instanceof BinaryRowData row)
                || row.getSizeInBytes() > MAX_ROW_BYTES) {
            forget();
            raiseBound(position);
            return;
        }
        int schema = idOf(change.schema());
        DataOutputSerializer out = openChunk();
        out.writeLong(position.millis());
        out.writeLong(position.offset());
        out.writeShort(schema);
        out.writeBoolean(change.repeated());
        out.writeInt(change.unchanged().size());
        for (String column : change.unchanged()) {
            StringValue.writeString(column, out);
        }
        ROWS.serialize(row, out);
        raiseBound(position);
        amidUpdate = row.getRowKind() == RowKind.UPDATE_BEFORE;
        if (out.length() >= CHUNK_BYTES) {
            closeChunk();
        }
    }

    /** Returns a time that no row of the table lies after. */
    long latestMillis() {
        return millis;
    }

    /** Takes note of a rejected row. The first half of its update alone would be a delete. */
    void refused(RowChange change) {
        if (amidUpdate) {
            forget();
        }
        raiseBound(change.position());
    }

    /** Old rows mean the same after a truncate that has a place, and beside new, empty columns. */
    void altered(Alteration alteration) {
        if (!(alteration instanceof Alteration.SetProperties)
                && !(alteration instanceof Alteration.Truncate truncate
                        && truncate.position() != null)
                && !(alteration instanceof Alteration.Extend extend && extend.fill().length == 0)) {
            forget();
        }
    }

    /** An equal schema from another subtask is slow to compare, so it is done once in a run. */
    @SuppressWarnings("ReferenceEquality")
    private int idOf(SourceSchema schema) {
        if (schema != lastSchema) {
            lastSchemaId = lookUp(schema);
            lastSchema = schema;
        }
        return lastSchemaId;
    }

    private int lookUp(SourceSchema schema) {
        Integer known = schemaIds.get(schema);
        if (known != null) {
            return known;
        } else if (schemas.size() == MAX_SCHEMAS) {
            forget();
        }
        schemaIds.put(schema, schemas.size());
        schemas.add(schema);
        return schemas.size() - 1;
    }

    private void raiseBound(@Nullable SourcePosition position) {
        if (position != null) {
            millis = Math.max(millis, position.millis());
            offset = Math.max(offset, position.offset());
        }
    }

    private DataOutputSerializer openChunk() throws IOException {
        if (chunk == null) {
            chunk = new DataOutputSerializer(1024);
            chunk.writeLong(lastChunk);
            chunk.writeLong(millis);
            chunk.writeLong(offset);
            chunk.writeInt(0);
        }
        return chunk;
    }

    /** Moves the rows from the heap to the ring. */
    void closeChunk() {
        if (chunk != null) {
            ByteBuffer.wrap(chunk.getSharedBuffer())
                    .putInt(HEADER_BYTES - Integer.BYTES, chunk.length());
            lastChunk = ring.append(chunk.getSharedBuffer(), chunk.length());
            chunk = null;
        }
    }

    /** Gives up the rows so far, because applying them again would give another result. */
    private void forget() {
        if (!schemas.isEmpty()) {
            chunk = null;
            lastChunk = RowRing.NOWHERE;
            amidUpdate = false;
            lastSchema = null;
            schemas.clear();
            schemaIds.clear();
        }
    }

    /**
     * Runs a late truncate, and then passes on the rows that follow it, in the order in which they
     * came. Returns false, and does neither, unless it still has all of them.
     */
    boolean replayAfter(
            SourceTable source,
            SourcePosition position,
            ThrowingRunnable<IOException> truncate,
            ThrowingConsumer<RowChange, IOException> rows)
            throws IOException {
        closeChunk();
        Deque<Chunk> chunks = new ArrayDeque<>();
        long pinned = RowRing.NOWHERE;
        try {
            long address = lastChunk;
            SourcePosition bound = new SourcePosition(millis, offset);
            do {
                if (!position.isBefore(bound) || !ring.pin(address)) {
                    return false;
                }
                ring.unpin(pinned);
                pinned = address;
                DataInputDeserializer header =
                        new DataInputDeserializer(ring.read(address, HEADER_BYTES));
                address = header.readLong();
                bound = new SourcePosition(header.readLong(), header.readLong());
                chunks.addFirst(new Chunk(pinned, header.readInt()));
            } while (position.isBefore(bound));
            List<SourceSchema> known = List.copyOf(schemas);
            truncate.run();
            for (Chunk next : chunks) {
                DataInputDeserializer in =
                        new DataInputDeserializer(ring.read(next.address, next.length));
                in.skipBytesToRead(HEADER_BYTES);
                while (in.available() > 0) {
                    SourcePosition place = new SourcePosition(in.readLong(), in.readLong());
                    RowChange change = readRow(in, source, known).at(place);
                    if (position.isBefore(place)) {
                        rows.accept(change);
                    }
                }
            }
            return true;
        } finally {
            ring.unpin(pinned);
        }
    }

    private static RowChange readRow(
            DataInputDeserializer in, SourceTable source, List<SourceSchema> schemas)
            throws IOException {
        SourceSchema schema = schemas.get(in.readShort());
        boolean repeated = in.readBoolean();
        List<String> unchanged = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            unchanged.add(StringValue.readString(in));
        }
        BinaryRowData row =
                new BinaryRowDataSerializer(schema.rowType().getFieldCount()).deserialize(in);
        return new RowChange(source, schema, row, unchanged, null, repeated);
    }
}
