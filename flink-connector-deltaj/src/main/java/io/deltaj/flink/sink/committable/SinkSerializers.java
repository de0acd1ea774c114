package io.deltaj.flink.sink.committable;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.StateFormat;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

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
    private static final List<Format> VERSIONS =
            List.of(
                    new Format(WriteResultCodec::readV1, false, false),
                    new Format(WriteResultCodec::readV2, false, false),
                    new Format(WriteResultCodec::readV3, true, false),
                    new Format(WriteResultCodec::readV3, true, true));

    /** Version 4 adds the watermark, which a flush does not have. */
    private static final List<Format> FLUSH_VERSIONS = VERSIONS.subList(0, 3);

    public static final SimpleVersionedSerializer<Flush> FLUSH =
            new StateFormat<>(
                    "writer result of a deltaj sink",
                    (out, flush) -> writeFlushes(out, List.of(flush)),
                    readers((in, format) -> readFlushes(in, format).get(0), FLUSH_VERSIONS));

    public static final SimpleVersionedSerializer<Committable> COMMITTABLE =
            new StateFormat<>(
                    "committable of a deltaj sink",
                    SinkSerializers::writeCommittable,
                    readers(SinkSerializers::readCommittable, VERSIONS));

    public static final SimpleVersionedSerializer<AggregatorState> AGGREGATOR =
            new StateFormat<>(
                    "aggregator state of a deltaj sink",
                    SinkSerializers::writeState,
                    readers(SinkSerializers::readState, VERSIONS));

    private SinkSerializers() {}

    /** How one version stores a {@link Flush}, and whether a watermark follows the flushes. */
    private record Format(
            StateCodec.Reader<WriteResult> results, boolean hasRejected, boolean hasWatermark) {}

    private interface Reader<T> {
        T read(DataInput in, Format format) throws IOException;
    }

    private static <T> List<StateCodec.Reader<T>> readers(Reader<T> reader, List<Format> versions) {
        return versions.stream()
                .<StateCodec.Reader<T>>map(format -> in -> reader.read(in, format))
                .toList();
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
        StateCodec.writeNullable(out, committable.watermark(), SinkSerializers::writeWatermark);
    }

    private static Committable readCommittable(DataInput in, Format format) throws IOException {
        return new Committable(
                StateCodec.readString(in),
                StateCodec.readString(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                StateCodec.readString(in),
                readFlushes(in, format),
                readWatermark(in, format));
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
        StateCodec.writeNullable(out, state.watermark(), SinkSerializers::writeWatermark);
    }

    private static AggregatorState readState(DataInput in, Format format) throws IOException {
        return new AggregatorState(
                StateCodec.readNullable(in, StateCodec::readString),
                StateCodec.readString(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readBoolean(),
                in.readBoolean(),
                readFlushes(in, format),
                readWatermark(in, format));
    }

    public static void writeWatermark(DataOutput out, CommitWatermark watermark)
            throws IOException {
        out.writeLong(watermark.millis());
        StateCodec.writeEnum(out, watermark.scale());
    }

    private static @Nullable CommitWatermark readWatermark(DataInput in, Format format)
            throws IOException {
        return format.hasWatermark()
                ? StateCodec.readNullable(in, SinkSerializers::readWatermark)
                : null;
    }

    public static CommitWatermark readWatermark(DataInput in) throws IOException {
        return new CommitWatermark(
                in.readLong(), StateCodec.readEnum(in, CommitWatermark.Scale.class));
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

    private static List<Flush> readFlushes(DataInput in, Format format) throws IOException {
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
