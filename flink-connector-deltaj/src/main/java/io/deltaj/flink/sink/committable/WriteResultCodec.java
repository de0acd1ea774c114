package io.deltaj.flink.sink.committable;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;

import org.apache.flink.core.memory.DataInputDeserializer;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The stored form of a {@link WriteResult}. Version 2 has the data files, a type tag, and the
 * type's other fields. Version 3 adds the input of a merge rule to an upsert. Version 1 has data
 * files, side files and the bytes of a statement's edits, and the type follows from which of them
 * are empty.
 */
final class WriteResultCodec {
    private static final int APPENDED = 0;
    private static final int UPSERTED = 1;
    private static final int EDITED = 2;
    private static final int EDITED_WITH_COUNTS = 3;
    private static final int EDITS_VERSION = 1;

    private WriteResultCodec() {}

    static void write(DataOutput out, WriteResult result) throws IOException {
        StateCodec.writeActions(out, result.files());
        if (result instanceof WriteResult.Upserted upserted) {
            out.writeByte(UPSERTED);
            StateCodec.writeList(out, upserted.deletedKeyFiles(), StateCodec::writeString);
            StateCodec.writeNullable(out, upserted.hint(), WriteResultCodec::writeHint);
            StateCodec.writeNullable(out, upserted.merge(), MergeInput::write);
        } else if (result instanceof WriteResult.Edited edited) {
            out.writeByte(edited.counts().isEmpty() ? EDITED : EDITED_WITH_COUNTS);
            StateCodec.writeActions(out, edited.replaced());
            StateCodec.writeActions(out, edited.marked());
            StateCodec.writeActions(out, edited.changeFiles());
            out.writeLong(edited.matchedRows());
            out.writeLong(edited.copiedRows());
            if (!edited.counts().isEmpty()) {
                writeCounts(out, edited.counts());
            }
        } else {
            out.writeByte(APPENDED);
        }
    }

    static WriteResult readV3(DataInput in) throws IOException {
        WriteResult result = readV2(in);
        return result instanceof WriteResult.Upserted upserted
                ? new WriteResult.Upserted(
                        upserted.files(),
                        upserted.deletedKeyFiles(),
                        upserted.hint(),
                        StateCodec.readNullable(in, MergeInput::read))
                : result;
    }

    static WriteResult readV2(DataInput in) throws IOException {
        List<AddFile> files = StateCodec.readActions(in, AddFile.class);
        return switch (in.readByte()) {
            case APPENDED -> new WriteResult.Appended(files);
            case UPSERTED ->
                    new WriteResult.Upserted(
                            files,
                            StateCodec.readList(in, StateCodec::readString),
                            StateCodec.readNullable(in, WriteResultCodec::readHint));
            case EDITED -> readEdits(files, in);
            case EDITED_WITH_COUNTS -> readEdits(files, in).withCounts(readCounts(in));
            default -> throw new IOException("a writer's result has an unknown type");
        };
    }

    static WriteResult readV1(DataInput in) throws IOException {
        List<AddFile> files = StateCodec.readActions(in, AddFile.class);
        List<String> sideFiles = StateCodec.readList(in, StateCodec::readString);
        byte[] edits = StateCodec.readBytes(in);
        if (edits.length == 0) {
            return sideFiles.isEmpty()
                    ? new WriteResult.Appended(files)
                    : new WriteResult.Upserted(files, sideFiles, null);
        }
        DataInputDeserializer nested = new DataInputDeserializer(edits);
        if (nested.readByte() != EDITS_VERSION) {
            throw new IOException("a statement's edits have an unknown version");
        }
        WriteResult edited = readEdits(files, nested);
        if (nested.available() > 0) {
            throw new IOException("bytes follow a statement's edits");
        }
        return edited;
    }

    private static void writeCounts(DataOutput out, Map<String, Long> counts) throws IOException {
        StateCodec.writeList(
                out,
                List.copyOf(new TreeMap<>(counts).entrySet()),
                (to, count) -> {
                    StateCodec.writeString(to, count.getKey());
                    to.writeLong(count.getValue());
                });
    }

    private static Map<String, Long> readCounts(DataInput in) throws IOException {
        Map<String, Long> counts = new TreeMap<>();
        StateCodec.readList(in, from -> Map.entry(StateCodec.readString(from), from.readLong()))
                .forEach(count -> counts.put(count.getKey(), count.getValue()));
        return counts;
    }

    private static WriteResult.Edited readEdits(List<AddFile> files, DataInput in)
            throws IOException {
        return new WriteResult.Edited(
                files,
                StateCodec.readActions(in, AddFile.class),
                StateCodec.readActions(in, AddFile.class),
                StateCodec.readActions(in, AddCdcFile.class),
                in.readLong(),
                in.readLong());
    }

    private static void writeHint(DataOutput out, Hint hint) throws IOException {
        out.writeLong(hint.flushId());
        StateCodec.writeList(out, hint.changeFiles(), StateCodec::writeString);
        StateCodec.writeBytes(out, hint.inline().array());
        StateCodec.writeNullable(out, hint.file(), StateCodec::writeString);
    }

    private static Hint readHint(DataInput in) throws IOException {
        return new Hint(
                in.readLong(),
                StateCodec.readList(in, StateCodec::readString),
                ByteBuffer.wrap(StateCodec.readBytes(in)),
                StateCodec.readNullable(in, StateCodec::readString));
    }
}
