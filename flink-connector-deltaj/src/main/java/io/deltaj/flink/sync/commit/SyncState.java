package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.StateFormat;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sink.committable.SinkSerializers;
import io.deltaj.flink.sync.step.MessageCodec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/** The aggregator's state: the sink's {@code txn} identity, and each table's progress under it. */
@Internal
public final class SyncState {
    public static final SimpleVersionedSerializer<SyncState> FORMAT =
            new StateFormat<>(
                    "aggregator state of a deltaj sink of many tables",
                    SyncState::write,
                    List.of(SyncState::read));

    private static final Pattern UUID_TEXT =
            Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
    private static final int DROPPED = 1;
    private static final int OWN_APP_ID = 2;
    private static final int ID_IS_UUID = 4;

    private final String appId;
    private final boolean aligned;
    private final @Nullable CommitWatermark watermark;
    private final Map<TableName, TableProgress> tables;

    /**
     * Copies the tables.
     *
     * @param aligned false in a job without checkpoints, where Flink does not align a savepoint's
     *     barriers
     */
    SyncState(
            String appId,
            boolean aligned,
            @Nullable CommitWatermark watermark,
            Map<TableName, TableProgress> tables) {
        this.appId = appId;
        this.aligned = aligned;
        this.watermark = watermark;
        this.tables = new LinkedHashMap<>(tables);
    }

    String appId() {
        return appId;
    }

    boolean aligned() {
        return aligned;
    }

    /** Returns that of the last commits. */
    @Nullable CommitWatermark watermark() {
        return watermark;
    }

    Map<TableName, TableProgress> tables() {
        return tables;
    }

    private static void write(DataOutput out, SyncState state) throws IOException {
        StateCodec.writeString(out, state.appId);
        out.writeBoolean(state.aligned);
        StateCodec.writeNullable(out, state.watermark, SinkSerializers::writeWatermark);
        StateCodec.writeList(
                out,
                state.tables.entrySet(),
                (target, table) -> {
                    MessageCodec.writeName(target, table.getKey());
                    writeProgress(target, table.getValue(), state.appId);
                });
    }

    private static SyncState read(DataInput in) throws IOException {
        SyncState state =
                new SyncState(
                        StateCodec.readString(in),
                        in.readBoolean(),
                        StateCodec.readNullable(in, SinkSerializers::readWatermark),
                        Map.of());
        StateCodec.readList(
                        in,
                        source ->
                                Map.entry(
                                        MessageCodec.readName(source),
                                        readProgress(source, state.appId)))
                .forEach(table -> state.tables.put(table.getKey(), table.getValue()));
        return state;
    }

    private static void writeProgress(DataOutput out, TableProgress table, String sharedAppId)
            throws IOException {
        boolean ownAppId = !table.appId().equals(sharedAppId);
        boolean uuid = UUID_TEXT.matcher(table.tableId()).matches();
        out.writeByte(
                (table.dropped() ? DROPPED : 0)
                        | (ownAppId ? OWN_APP_ID : 0)
                        | (uuid ? ID_IS_UUID : 0));
        if (uuid) {
            UUID id = UUID.fromString(table.tableId());
            out.writeLong(id.getMostSignificantBits());
            out.writeLong(id.getLeastSignificantBits());
        } else {
            StateCodec.writeString(out, table.tableId());
        }
        if (ownAppId) {
            StateCodec.writeString(out, table.appId());
        }
        out.writeLong(table.last());
        out.writeLong(table.inherited());
        out.writeLong(table.baseVersion());
    }

    private static TableProgress readProgress(DataInput in, String sharedAppId) throws IOException {
        int flags = in.readByte();
        return new TableProgress(
                (flags & ID_IS_UUID) == 0
                        ? StateCodec.readString(in)
                        : new UUID(in.readLong(), in.readLong()).toString(),
                (flags & OWN_APP_ID) == 0 ? sharedAppId : StateCodec.readString(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                (flags & DROPPED) != 0);
    }
}
