package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.file.BlockFile;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;

/**
 * The stored form of one of the {@link DeletedRows}: a checksum, a version, and then its parts.
 *
 * @param high with {@code low}, the hash of its key
 * @param type has the columns' physical names
 */
record StoredDelete(long high, long low, boolean retracts, RowType type, RowData row) {
    private static final int VERSION = 1;

    byte[] toBytes() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(256);
        out.writeByte(VERSION);
        out.writeLong(high);
        out.writeLong(low);
        out.writeBoolean(retracts);
        StateCodec.writeString(out, type.asSerializableString());
        EventBuffer.serializerOf(type).serialize(row, out);
        byte[] body = out.getCopyOfBuffer();
        out.clear();
        out.writeInt(BlockFile.checksum(body));
        out.write(body);
        return out.getCopyOfBuffer();
    }

    /**
     * Returns null for bytes that are damaged or of another version, so that the row is unknown.
     */
    static @Nullable StoredDelete parse(byte[] bytes) throws IOException {
        DataInputDeserializer in = new DataInputDeserializer(bytes);
        if (bytes.length <= Integer.BYTES
                || in.readInt()
                        != BlockFile.checksum(
                                Arrays.copyOfRange(bytes, Integer.BYTES, bytes.length))
                || in.readByte() != VERSION) {
            return null;
        }
        long high = in.readLong();
        long low = in.readLong();
        boolean retracts = in.readBoolean();
        RowType type =
                (RowType)
                        LogicalTypeParser.parse(
                                StateCodec.readString(in), StoredDelete.class.getClassLoader());
        return new StoredDelete(
                high, low, retracts, type, EventBuffer.serializerOf(type).deserialize(in));
    }
}
