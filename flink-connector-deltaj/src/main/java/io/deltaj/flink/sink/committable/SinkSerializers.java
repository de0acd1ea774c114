package io.deltaj.flink.sink.committable;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.StateFormat;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * The sink's three stored formats. Each has its own version. All three contain flushes, so a change
 * to the form of a flush needs a new version of each.
 */
@Internal
public final class SinkSerializers {
    public static final SimpleVersionedSerializer<Flush> FLUSH =
            new StateFormat<>(
                    "writer result of a deltaj sink",
                    (out, flush) -> writeFlushes(out, List.of(flush)),
                    readers((in, format) -> readFlushes(in, format).get(0)));

    public static final SimpleVersionedSerializer<Committable> COMMITTABLE =
            new StateFormat<>(
                    "committable of a deltaj sink",
                    SinkSerializers::writeCommittable,
                    readers(SinkSerializers::readCommittable));

    public static final SimpleVersionedSerializer<AggregatorState> AGGREGATOR =
            new StateFormat<>(
                    "aggregator state of a deltaj sink",
                    SinkSerializers::writeState,
                    readers(SinkSerializers::readState));

    private SinkSerializers() {}

    /** How one version stores the parts of a {@link Flush}. */
    private record FlushFormat(StateCodec.Reader<WriteResult> results, boolean hasRejected) {}

    private interface Reader<T> {
        T read(DataInput in, FlushFormat format) throws IOException;
    }

    /** The versions differ only in the form of a {@link Flush}. */
    private static <T> List<StateCodec.Reader<T>> readers(Reader<T> reader) {
        return List.of(
                in -> reader.read(in, new FlushFormat(WriteResultCodec::readV1, false)),
                in -> reader.read(in, new FlushFormat(WriteResultCodec::readV2, false)),
                in -> reader.read(in, new FlushFormat(WriteResultCodec::readV3, true)));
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

    private static Committable readCommittable(DataInput in, FlushFormat format)
            throws IOException {
        return new Committable(
                StateCodec.readString(in),
                StateCodec.readString(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                StateCodec.readString(in),
                readFlushes(in, format));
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

    private static AggregatorState readState(DataInput in, FlushFormat format) throws IOException {
        return new AggregatorState(
                StateCodec.readNullable(in, StateCodec::readString),
                StateCodec.readString(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readBoolean(),
                in.readBoolean(),
                readFlushes(in, format));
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
                    StateCodec.writeActions(target, flush.rejected());
                });
    }

    private static List<Flush> readFlushes(DataInput in, FlushFormat format) throws IOException {
        List<WrittenLayout> layouts = StateCodec.readList(in, SinkSerializers::readLayout);
        return StateCodec.readList(
                in,
                source ->
                        new Flush(
                                layouts.get(source.readInt()),
                                source.readLong(),
                                format.results().read(source),
                                format.hasRejected()
                                        ? StateCodec.readActions(source, AddFile.class)
                                        : List.of()));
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
