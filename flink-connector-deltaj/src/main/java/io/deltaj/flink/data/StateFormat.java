package io.deltaj.flink.data;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.IOException;
import java.util.List;

/**
 * One kind of state, with its own version number. To change a format, change the writer and append
 * a reader. The earlier readers stay, because their versions are in users' savepoints.
 *
 * @param name what errors call the state, such as "committable of a deltaj sink"
 * @param writer writes the latest version
 * @param readers one for each version, starting with version 1
 */
@Internal
public record StateFormat<T>(
        String name, StateCodec.Writer<T> writer, List<StateCodec.Reader<T>> readers)
        implements SimpleVersionedSerializer<T> {

    @Override
    public int getVersion() {
        return readers.size();
    }

    @Override
    public byte[] serialize(T state) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        writer.write(out, state);
        return out.getCopyOfBuffer();
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
        if (version < 1 || version > getVersion()) {
            throw new IOException(
                    "The %s has format version %s, but this release reads versions 1 to %s. Restore it with a newer deltaj."
                            .formatted(name, version, getVersion()));
        }
        return StateCodec.readWhole(name, bytes, readers.get(version - 1));
    }
}
