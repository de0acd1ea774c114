package io.deltaj.flink.data.read;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.RemoveFile;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;

/**
 * Some rows of one data or change file, with what the log knows about them.
 *
 * @param start with {@code end} (exclusive), selects the row groups whose middle byte lies between
 * @param only if not null, only the rows in this deletion vector are read
 * @param except if not null, the rows in this deletion vector are skipped
 * @param changeType null for a change file, where each row carries its own
 */
@Internal
public record FileSlice(
        File file,
        long start,
        long end,
        @Nullable DeletionVectorDescriptor only,
        @Nullable DeletionVectorDescriptor except,
        @Nullable ChangeType changeType,
        long commitVersion,
        long commitTimestamp)
        implements Serializable {
    private static final int VERSION = 1;

    /**
     * The whole file.
     *
     * @param path exactly as in the log
     * @param size 0 if the log does not give it
     * @param partitionValues null if the log lacks them, as in the remove actions of early writers
     */
    public record File(
            String path,
            long size,
            @Nullable Map<String, String> partitionValues,
            @Nullable Long baseRowId,
            @Nullable Long defaultRowCommitVersion)
            implements Serializable {}

    /** The live rows of a file, as inserts. */
    public static FileSlice of(AddFile add) {
        File file =
                new File(
                        add.path(),
                        add.size(),
                        add.partitionValues(),
                        add.baseRowId(),
                        add.defaultRowCommitVersion());
        return whole(file, add.deletionVector(), ChangeType.INSERT);
    }

    /** The rows that were live in a removed file, as deletes. */
    public static FileSlice of(RemoveFile remove) {
        boolean described = remove.extendedFileMetadata() || !remove.partitionValues().isEmpty();
        File file =
                new File(
                        remove.path(),
                        remove.size() == null ? 0 : remove.size(),
                        described ? remove.partitionValues() : null,
                        remove.baseRowId(),
                        remove.defaultRowCommitVersion());
        return whole(file, remove.deletionVector(), ChangeType.DELETE);
    }

    public static FileSlice of(AddCdcFile cdc) {
        return whole(
                new File(cdc.path(), cdc.size(), cdc.partitionValues(), null, null), null, null);
    }

    private static FileSlice whole(
            File file, @Nullable DeletionVectorDescriptor deleted, @Nullable ChangeType type) {
        return new FileSlice(file, 0, Long.MAX_VALUE, null, deleted, type, -1, 0);
    }

    public String path() {
        return file.path();
    }

    /** Returns about how many bytes of the file the slice covers. */
    public long length() {
        return Math.max(0, Math.min(end, file.size()) - start);
    }

    public boolean isChangeFile() {
        return changeType == null;
    }

    public FileSlice withRange(long from, long to) {
        return new FileSlice(
                file, from, to, only, except, changeType, commitVersion, commitTimestamp);
    }

    /** Selects the rows in one deletion vector and not in another. Null means no such condition. */
    public FileSlice withRows(
            @Nullable DeletionVectorDescriptor in, @Nullable DeletionVectorDescriptor notIn) {
        return new FileSlice(
                file, start, end, in, notIn, changeType, commitVersion, commitTimestamp);
    }

    public FileSlice withChangeType(ChangeType type) {
        return new FileSlice(file, start, end, only, except, type, commitVersion, commitTimestamp);
    }

    public FileSlice withCommit(long version, long timestampMillis) {
        return new FileSlice(file, start, end, only, except, changeType, version, timestampMillis);
    }

    /** Writes a slice, preceded by the version of this encoding. */
    public static void write(DataOutput out, FileSlice slice) throws IOException {
        out.writeByte(VERSION);
        StateCodec.writeString(out, slice.file.path());
        out.writeLong(slice.file.size());
        StateCodec.writeNullable(out, slice.file.partitionValues(), StateCodec::writeMap);
        StateCodec.writeNullable(out, slice.file.baseRowId(), DataOutput::writeLong);
        StateCodec.writeNullable(out, slice.file.defaultRowCommitVersion(), DataOutput::writeLong);
        out.writeLong(slice.start);
        out.writeLong(slice.end);
        StateCodec.writeNullable(out, slice.only, StateCodec::writeVector);
        StateCodec.writeNullable(out, slice.except, StateCodec::writeVector);
        StateCodec.writeNullable(out, slice.changeType, StateCodec::writeEnum);
        out.writeLong(slice.commitVersion);
        out.writeLong(slice.commitTimestamp);
    }

    public static FileSlice read(DataInput in) throws IOException {
        int version = in.readByte();
        if (version != VERSION) {
            throw new IOException(
                    "A file slice in the state has version %s. Restore it with a newer deltaj."
                            .formatted(version));
        }
        File file =
                new File(
                        StateCodec.readString(in),
                        in.readLong(),
                        StateCodec.readNullable(in, StateCodec::readMap),
                        StateCodec.readNullable(in, DataInput::readLong),
                        StateCodec.readNullable(in, DataInput::readLong));
        return new FileSlice(
                file,
                in.readLong(),
                in.readLong(),
                StateCodec.readNullable(in, StateCodec::readVector),
                StateCodec.readNullable(in, StateCodec::readVector),
                StateCodec.readNullable(in, input -> StateCodec.readEnum(input, ChangeType.class)),
                in.readLong(),
                in.readLong());
    }
}
