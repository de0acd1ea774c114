package io.deltaj.flink.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes and reads the fields of state. These encodings are in savepoints, so they never change;
 * the {@link StateFormat} that uses them carries the version. Strings have no size limit, unlike
 * with {@code writeUTF}, and a damaged length causes an {@link IOException}, not a huge allocation.
 */
@Internal
public final class StateCodec {
    private static final int FIRST_READ = 64 * 1024;

    private StateCodec() {}

    /** Writes one item. */
    @FunctionalInterface
    public interface Writer<T> {
        void write(DataOutput out, T item) throws IOException;
    }

    /** Reads one item. */
    @FunctionalInterface
    public interface Reader<T> {
        T read(DataInput in) throws IOException;
    }

    /** Reads an item that takes up all of the bytes. {@code name} is what an error calls it. */
    static <T> T readWhole(String name, byte[] bytes, Reader<T> reader) throws IOException {
        DataInputDeserializer in = new DataInputDeserializer(bytes);
        try {
            T item = reader.read(in);
            if (in.available() > 0) {
                // Without this check, a damaged count that is too low would silently drop files.
                throw new IOException("bytes follow its end");
            }
            return item;
        } catch (IOException | RuntimeException e) {
            throw new IOException(damaged(name, e), e);
        }
    }

    /** Returns the message for state that failed to parse. */
    public static String damaged(String name, Exception cause) {
        return "The %s is damaged: %s. Restore the job from another checkpoint or savepoint."
                .formatted(
                        name, cause instanceof EOFException ? "it ends early" : cause.getMessage());
    }

    public static void writeBytes(DataOutput out, byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    public static byte[] readBytes(DataInput in) throws IOException {
        int length = readCount(in);
        byte[] bytes = new byte[Math.min(length, FIRST_READ)];
        readFully(in, bytes, 0);
        while (bytes.length < length) {
            int filled = bytes.length;
            bytes = Arrays.copyOf(bytes, (int) Math.min(length, 2L * filled));
            readFully(in, bytes, filled);
        }
        return bytes;
    }

    public static void writeString(DataOutput out, String text) throws IOException {
        writeBytes(out, text.getBytes(UTF_8));
    }

    public static String readString(DataInput in) throws IOException {
        return new String(readBytes(in), UTF_8);
    }

    public static <T> void writeNullable(DataOutput out, @Nullable T item, Writer<T> writer)
            throws IOException {
        out.writeBoolean(item != null);
        if (item != null) {
            writer.write(out, item);
        }
    }

    public static <T> @Nullable T readNullable(DataInput in, Reader<T> reader) throws IOException {
        return in.readBoolean() ? reader.read(in) : null;
    }

    public static <T> void writeList(
            DataOutput out, Collection<? extends T> items, Writer<T> writer) throws IOException {
        out.writeInt(items.size());
        for (T item : items) {
            writer.write(out, item);
        }
    }

    public static <T> List<T> readList(DataInput in, Reader<T> reader) throws IOException {
        List<T> items = new ArrayList<>();
        for (int left = readCount(in); left > 0; left--) {
            items.add(reader.read(in));
        }
        return items;
    }

    /** Writes a map whose values may be null, as partition values are. */
    public static void writeMap(DataOutput out, Map<String, String> map) throws IOException {
        out.writeInt(map.size());
        for (Map.Entry<String, String> entry : map.entrySet()) {
            writeString(out, entry.getKey());
            writeNullable(out, entry.getValue(), StateCodec::writeString);
        }
    }

    public static Map<String, String> readMap(DataInput in) throws IOException {
        Map<String, String> map = new LinkedHashMap<>();
        for (int left = readCount(in); left > 0; left--) {
            map.put(readString(in), readNullable(in, StateCodec::readString));
        }
        return map;
    }

    /** Writes an action as its JSON in the Delta log, which later releases can always read. */
    public static void writeAction(DataOutput out, Action action) throws IOException {
        writeString(out, ActionJson.toJson(action));
    }

    public static <T extends Action> T readAction(DataInput in, Class<T> kind) throws IOException {
        Action action;
        try {
            action = ActionJson.parse(readString(in));
        } catch (IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        }
        if (!kind.isInstance(action)) {
            throw new IOException("an action is not of the type " + kind.getSimpleName());
        }
        return kind.cast(action);
    }

    public static void writeActions(DataOutput out, Collection<? extends Action> actions)
            throws IOException {
        writeList(out, actions, StateCodec::writeAction);
    }

    public static <T extends Action> List<T> readActions(DataInput in, Class<T> kind)
            throws IOException {
        return readList(in, input -> readAction(input, kind));
    }

    public static void writeVector(DataOutput out, DeletionVectorDescriptor vector)
            throws IOException {
        writeString(out, vector.storageType());
        writeString(out, vector.pathOrInlineDv());
        writeNullable(out, vector.offset(), DataOutput::writeInt);
        out.writeInt(vector.sizeInBytes());
        out.writeLong(vector.cardinality());
    }

    public static DeletionVectorDescriptor readVector(DataInput in) throws IOException {
        return new DeletionVectorDescriptor(
                readString(in),
                readString(in),
                readNullable(in, DataInput::readInt),
                in.readInt(),
                in.readLong());
    }

    /** Writes a constant by name, so that the enum may be reordered. */
    public static void writeEnum(DataOutput out, Enum<?> constant) throws IOException {
        writeString(out, constant.name());
    }

    public static <E extends Enum<E>> E readEnum(DataInput in, Class<E> type) throws IOException {
        try {
            return Enum.valueOf(type, readString(in));
        } catch (IllegalArgumentException e) {
            throw new IOException("it holds an unknown " + type.getSimpleName(), e);
        }
    }

    public static void writeSchema(DataOutput out, StructType schema) throws IOException {
        writeString(out, SchemaJson.toJson(schema));
    }

    public static StructType readSchema(DataInput in) throws IOException {
        return SchemaJson.parse(readString(in));
    }

    private static int readCount(DataInput in) throws IOException {
        int count = in.readInt();
        if (count < 0) {
            throw new IOException("it holds the length " + count);
        }
        return count;
    }

    private static void readFully(DataInput in, byte[] bytes, int from) throws IOException {
        if (from < bytes.length) {
            in.readFully(bytes, from, bytes.length - from);
        }
    }
}
