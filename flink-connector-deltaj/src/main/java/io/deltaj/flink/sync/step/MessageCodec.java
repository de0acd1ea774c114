package io.deltaj.flink.sync.step;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.StateFormat;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.SinkSerializers;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The stored form of a {@link SyncMessage}. Flushes and committables keep the single-table sink's
 * formats, each with its own version number.
 */
@Internal
public final class MessageCodec {
    public static final SimpleVersionedSerializer<SyncMessage> FORMAT =
            new StateFormat<>(
                    "committable of a deltaj sink of many tables",
                    MessageCodec::write,
                    List.of(MessageCodec::read));

    private MessageCodec() {}

    private static void write(DataOutput out, SyncMessage message) throws IOException {
        out.writeBoolean(message instanceof SyncMessage.Written);
        if (message instanceof SyncMessage.Written written) {
            StateCodec.writeList(out, written.steps(), MessageCodec::writeStep);

        } else if (message instanceof SyncMessage.Commits commits) {
            writeName(out, commits.table());
            StateCodec.writeString(out, commits.tableId());
            out.writeLong(commits.checkpointId());
            writeCommits(out, commits.commits());
            out.writeBoolean(commits.finishesDrop());
        }
    }

    private static SyncMessage read(DataInput in) throws IOException {
        return in.readBoolean()
                ? new SyncMessage.Written(StateCodec.readList(in, MessageCodec::readStep))
                : new SyncMessage.Commits(
                        readName(in),
                        StateCodec.readString(in),
                        in.readLong(),
                        readCommits(in),
                        in.readBoolean());
    }

    /** They are in every checkpoint, and are mostly JSON that repeats the table's columns. */
    private static void writeCommits(DataOutput out, List<StepCommit> commits) throws IOException {
        DataOutputSerializer plain = new DataOutputSerializer(8 << 10);
        StateCodec.writeList(plain, commits, MessageCodec::writeCommit);
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream deflating = new DeflaterOutputStream(packed)) {
            deflating.write(plain.getSharedBuffer(), 0, plain.length());
        }
        StateCodec.writeBytes(out, packed.toByteArray());
    }

    private static List<StepCommit> readCommits(DataInput in) throws IOException {
        try (InputStream inflating =
                new InflaterInputStream(new ByteArrayInputStream(StateCodec.readBytes(in)))) {
            // Reading to the end verifies the checksum.
            return StateCodec.readList(
                    new DataInputDeserializer(inflating.readAllBytes()), MessageCodec::readCommit);
        }
    }

    private static void writeStep(DataOutput out, Step step) throws IOException {
        out.writeBoolean(step instanceof Step.Rows);
        writeName(out, step.table());
        if (step instanceof Step.Rows rows) {
            StateCodec.writeList(out, rows.key(), StateCodec::writeString);
            writeNested(out, SinkSerializers.FLUSH, rows.flush());
            AlterationCodec.writePosition(out, rows.latest());
        } else if (step instanceof Step.Alter alter) {
            StateCodec.writeString(out, alter.tableId());
            out.writeLong(alter.tableVersion());
            out.writeLong(alter.receipt());
            AlterationCodec.write(out, alter.alteration());
        }
    }

    private static Step readStep(DataInput in) throws IOException {
        return in.readBoolean()
                ? new Step.Rows(
                        readName(in),
                        StateCodec.readList(in, StateCodec::readString),
                        readNested(in, SinkSerializers.FLUSH),
                        AlterationCodec.readPosition(in))
                : new Step.Alter(
                        readName(in),
                        StateCodec.readString(in),
                        in.readLong(),
                        in.readLong(),
                        AlterationCodec.read(in));
    }

    private static void writeCommit(DataOutput out, StepCommit commit) throws IOException {
        out.writeBoolean(commit instanceof StepCommit.OfRows);
        writeNested(out, SinkSerializers.COMMITTABLE, commit.committable());
        if (commit instanceof StepCommit.OfRows rows) {
            StateCodec.writeList(out, rows.key(), StateCodec::writeString);
            AlterationCodec.writePosition(out, rows.latest());
        } else if (commit instanceof StepCommit.OfAlterations altering) {
            StateCodec.writeList(out, altering.alterations(), AlterationCodec::write);
            out.writeLong(altering.receipt());
        }
    }

    private static StepCommit readCommit(DataInput in) throws IOException {
        boolean hasRows = in.readBoolean();
        Committable committable = readNested(in, SinkSerializers.COMMITTABLE);
        if (hasRows) {
            return new StepCommit.OfRows(
                    committable,
                    StateCodec.readList(in, StateCodec::readString),
                    AlterationCodec.readPosition(in));
        }
        return new StepCommit.OfAlterations(
                committable, StateCodec.readList(in, AlterationCodec::read), in.readLong());
    }

    public static void writeName(DataOutput out, TableName name) throws IOException {
        StateCodec.writeString(out, name.database());
        StateCodec.writeString(out, name.table());
    }

    public static TableName readName(DataInput in) throws IOException {
        return new TableName(StateCodec.readString(in), StateCodec.readString(in));
    }

    private static <T> void writeNested(DataOutput out, SimpleVersionedSerializer<T> format, T item)
            throws IOException {
        StateCodec.writeBytes(
                out, SimpleVersionedSerialization.writeVersionAndSerialize(format, item));
    }

    private static <T> T readNested(DataInput in, SimpleVersionedSerializer<T> format)
            throws IOException {
        return SimpleVersionedSerialization.readVersionAndDeSerialize(
                format, StateCodec.readBytes(in));
    }
}
