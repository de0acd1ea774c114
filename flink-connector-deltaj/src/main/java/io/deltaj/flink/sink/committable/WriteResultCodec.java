package io.deltaj.flink.sink.committable;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * The stored form of a {@link WriteResult}: data files, side files, and the bytes of a statement's
 * edits. It has no type tag, so the type follows from which parts are empty.
 */
final class WriteResultCodec {
    private static final int EDITS_VERSION = 1;

    private WriteResultCodec() {}

    static void write(DataOutput out, WriteResult result) throws IOException {
        StateCodec.writeActions(out, result.files());
        StateCodec.writeList(out, result.sideFiles(), StateCodec::writeString);
        StateCodec.writeBytes(out, editsOf(result));
    }

    static WriteResult readV1(DataInput in) throws IOException {
        List<AddFile> files = StateCodec.readActions(in, AddFile.class);
        List<String> sideFiles = StateCodec.readList(in, StateCodec::readString);
        byte[] edits = StateCodec.readBytes(in);
        if (edits.length == 0) {
            return sideFiles.isEmpty()
                    ? new WriteResult.Appended(files)
                    : new WriteResult.Upserted(files, sideFiles);
        }
        return readEdits(files, new DataInputDeserializer(edits));
    }

    private static byte[] editsOf(WriteResult result) throws IOException {
        if (result instanceof WriteResult.Edited edited) {
            DataOutputSerializer out = new DataOutputSerializer(1024);
            out.writeByte(EDITS_VERSION);
            StateCodec.writeActions(out, edited.replaced());
            StateCodec.writeActions(out, edited.marked());
            StateCodec.writeActions(out, edited.changeFiles());
            out.writeLong(edited.matchedRows());
            out.writeLong(edited.copiedRows());
            return out.getCopyOfBuffer();
        }
        return new byte[0];
    }

    private static WriteResult readEdits(List<AddFile> files, DataInputDeserializer in)
            throws IOException {
        if (in.readByte() != EDITS_VERSION) {
            throw new IOException("a statement's edits have an unknown version");
        }
        WriteResult edited =
                new WriteResult.Edited(
                        files,
                        StateCodec.readActions(in, AddFile.class),
                        StateCodec.readActions(in, AddFile.class),
                        StateCodec.readActions(in, AddCdcFile.class),
                        in.readLong(),
                        in.readLong());
        if (in.available() > 0) {
            throw new IOException("bytes follow a statement's edits");
        }
        return edited;
    }
}
