package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.sync.debezium.Redeliveries.Progress;
import io.deltaj.flink.sync.debezium.Redeliveries.Sent;
import io.deltaj.flink.sync.debezium.Tombstones.Owner;
import io.deltaj.flink.sync.event.SourceTable;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What a parser knows of each table, and keeps through a restore. It has no row. */
record ParserState(Tombstones tombstones, Redeliveries redeliveries) {
    private static final int VERSION = 1;

    ParserState() {
        this(new Tombstones(), new Redeliveries());
    }

    byte[] toBytes() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(256);
        out.writeByte(VERSION);
        out.writeInt(tombstones.owners().size());
        for (Map.Entry<String, Owner> entry : tombstones.owners().entrySet()) {
            SourceTable table = entry.getValue().table();
            StateCodec.writeString(out, entry.getKey());
            out.writeBoolean(table != null);
            if (table != null) {
                write(out, table);
            }
            out.writeBoolean(entry.getValue().declared());
        }
        StateCodec.writeList(out, List.copyOf(tombstones.awaited()), StateCodec::writeString);
        out.writeInt(redeliveries.progress().size());
        for (Map.Entry<SourceTable, Progress> entry : redeliveries.progress().entrySet()) {
            Sent end = entry.getValue().end();
            write(out, entry.getKey());
            write(out, entry.getValue().furthest());
            out.writeBoolean(end != null);
            if (end != null) {
                write(out, end);
            }
        }
        return out.getCopyOfBuffer();
    }

    /** Adds what one subtask knew. */
    void restore(byte[] bytes) throws IOException {
        DataInput in = new DataInputDeserializer(bytes);
        if (in.readByte() != VERSION) {
            throw new IOException(
                    "The state of the Debezium parser is from a newer deltaj. Restore it with that release.");
        }
        for (int left = in.readInt(); left > 0; left--) {
            tombstones.learn(
                    StateCodec.readString(in),
                    new Owner(in.readBoolean() ? readTable(in) : null, in.readBoolean()));
        }
        StateCodec.readList(in, StateCodec::readString).forEach(tombstones::await);
        for (int left = in.readInt(); left > 0; left--) {
            redeliveries.restore(
                    readTable(in),
                    new Progress(readSent(in), in.readBoolean() ? readSent(in) : null));
        }
    }

    private static void write(DataOutput out, SourceTable table) throws IOException {
        StateCodec.writeString(out, Objects.toString(table.db(), ""));
        StateCodec.writeString(out, Objects.toString(table.schema(), ""));
        StateCodec.writeString(out, table.table());
    }

    private static SourceTable readTable(DataInput in) throws IOException {
        return new SourceTable(
                StateCodec.readString(in), StateCodec.readString(in), StateCodec.readString(in));
    }

    private static void write(DataOutput out, Sent event) throws IOException {
        out.writeLong(event.commit());
        out.writeLong(event.lsn());
        out.writeLong(event.changedAt());
        out.writeLong(event.sentAt());
    }

    private static Sent readSent(DataInput in) throws IOException {
        return new Sent(in.readLong(), in.readLong(), in.readLong(), in.readLong());
    }
}
