package io.deltaj.flink.source.split;

import io.deltaj.flink.data.StateCodec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.IOException;

/** Serializes splits and the enumerator's state, which share their parts and so their version. */
@Internal
public final class StateSerializer<T> implements SimpleVersionedSerializer<T> {
    private static final int VERSION_1 = 1;

    /** Adds splits of whole commits, and positions in them. The same code reads both. */
    private static final int VERSION_2 = 2;

    private final StateCodec.Writer<T> writer;
    private final StateCodec.Reader<T> reader;

    public StateSerializer(StateCodec.Writer<T> writer, StateCodec.Reader<T> reader) {
        this.writer = writer;
        this.reader = reader;
    }

    @Override
    public int getVersion() {
        return VERSION_2;
    }

    @Override
    public byte[] serialize(T state) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(256);
        writer.write(out, state);
        return out.getCopyOfBuffer();
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
        if (version != VERSION_1 && version != VERSION_2) {
            throw new IOException(
                    "The source's state has version %s. Restore it with a newer deltaj."
                            .formatted(version));
        }
        return StateCodec.readWhole("state of a deltaj source", bytes, reader);
    }
}
