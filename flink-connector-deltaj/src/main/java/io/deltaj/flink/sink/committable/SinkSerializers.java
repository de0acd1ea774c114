package io.deltaj.flink.sink.committable;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * The stored formats. A change to any of them needs a new version, and all earlier ones must stay
 * readable: they are in users' savepoints.
 */
@Internal
public final class SinkSerializers {
    public static final SimpleVersionedSerializer<Flush> FLUSH =
            new Format<>(
                    "writer result",
                    (out, flush) -> writeFlushes(out, List.of(flush)),
                    in -> readFlushes(in).get(0));

    public static final SimpleVersionedSerializer<Committable> COMMITTABLE =
            new Format<>(
                    "committable",
                    SinkSerializers::writeCommittable,
                    SinkSerializers::readCommittable);

    public static final SimpleVersionedSerializer<AggregatorState> AGGREGATOR =
            new Format<>(
                    "aggregator state", SinkSerializers::writeState, SinkSerializers::readState);

    private static final int VERSION = 1;

    private SinkSerializers() {}

    private record Format<T>(String name, StateCodec.Writer<T> writer, StateCodec.Reader<T> reader)
            implements SimpleVersionedSerializer<T> {
        @Override
        public int getVersion() {
            return VERSION;
        }

        @Override
        public byte[] serialize(T value) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(1024);
            writer.write(out, value);
            return out.getCopyOfBuffer();
        }

        @Override
        public T deserialize(int version, byte[] bytes) throws IOException {
            if (version != VERSION) {
                throw new IOException(
                        "The sink's %s has format version %s, but this deltaj reads version %s. Use the release that wrote the state, or a later one."
                                .formatted(name, version, VERSION));
            }
            return StateCodec.readWhole(name + " of a deltaj sink", bytes, reader);
        }
    }

    private static void writeCommittable(DataOutput out, Committable committable)
            throws IOException {
        StateCodec.writeString(out, committable.tableId());
        StateCodec.writeString(out, committable.appId());
        out.writeLong(committable.previous());
        out.writeLong(committable.version());
        out.writeLong(committable.baseVersion());
        out.writeLong(committable.checkpointId());
        StateCodec.writeString(out, committable.mode());
        writeFlushes(out, committable.flushes());
    }

    private static Committable readCommittable(DataInput in) throws IOException {
        return new Committable(
                StateCodec.readString(in),
                StateCodec.readString(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                StateCodec.readString(in),
                readFlushes(in));
    }

    private static void writeState(DataOutput out, AggregatorState state) throws IOException {
        StateCodec.writeNullable(out, state.tableId(), StateCodec::writeString);
        StateCodec.writeString(out, state.appId());
        out.writeLong(state.last());
        out.writeLong(state.inherited());
        out.writeLong(state.baseVersion());
        out.writeBoolean(state.aligned());
        out.writeBoolean(state.statementDone());
        writeFlushes(out, state.held());
    }

    private static AggregatorState readState(DataInput in) throws IOException {
        return new AggregatorState(
                StateCodec.readNullable(in, StateCodec::readString),
                StateCodec.readString(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readBoolean(),
                in.readBoolean(),
                readFlushes(in));
    }

    /** Stores each layout once: a wide schema would outweigh the files of every writer. */
    private static void writeFlushes(DataOutput out, List<Flush> flushes) throws IOException {
        List<WrittenLayout> layouts = flushes.stream().map(Flush::layout).distinct().toList();
        StateCodec.writeList(out, layouts, SinkSerializers::writeLayout);
        StateCodec.writeList(
                out,
                flushes,
                (target, flush) -> {
                    target.writeInt(layouts.indexOf(flush.layout()));
                    target.writeLong(flush.tableVersion());
                    WriteResultCodec.write(target, flush.result());
                });
    }

    private static List<Flush> readFlushes(DataInput in) throws IOException {
        List<WrittenLayout> layouts = StateCodec.readList(in, SinkSerializers::readLayout);
        return StateCodec.readList(
                in,
                source ->
                        new Flush(
                                layouts.get(source.readInt()),
                                source.readLong(),
                                WriteResultCodec.readV1(source)));
    }

    private static void writeLayout(DataOutput out, WrittenLayout layout) throws IOException {
        StateCodec.writeAction(out, layout.metadata());
        StateCodec.writeSchema(out, layout.supplied());
        out.writeBoolean(layout.evolved());
    }

    private static WrittenLayout readLayout(DataInput in) throws IOException {
        return new WrittenLayout(
                StateCodec.readAction(in, Metadata.class),
                StateCodec.readSchema(in),
                in.readBoolean());
    }
}
