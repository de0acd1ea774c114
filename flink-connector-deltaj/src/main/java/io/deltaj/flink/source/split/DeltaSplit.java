package io.deltaj.flink.source.split;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.StateFormat;
import io.deltaj.flink.offset.ReadCursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Consecutive slices of one read. They are held compressed, because the JobManager keeps every
 * assigned split until a checkpoint completes, which in a batch job is never.
 */
@Internal
public final class DeltaSplit implements SourceSplit {
    /**
     * All splits share one id. Flink creates a watermark generator and a metric group for each id,
     * and keeps the group until the task ends. A reader's splits form one stream, which needs only
     * one of each.
     */
    public static final String ID = "rows";

    /** Version 2 adds whole commits and watermark splits. Version 1 is a subset of its layout. */
    public static final StateFormat<DeltaSplit> FORMAT =
            new StateFormat<>(
                    "split state of a deltaj source",
                    DeltaSplit::write,
                    List.of(DeltaSplit::read, DeltaSplit::read));

    private final ReadCursor cursor;
    private final int files;
    private final long bytes;

    /** The compressed slices, or the watermark. */
    private final byte[] payload;

    private DeltaSplit(ReadCursor cursor, int files, long bytes, byte[] payload) {
        this.cursor = cursor;
        this.files = files;
        this.bytes = bytes;
        this.payload = payload;
    }

    /** Returns a split of one or more slices. */
    public static DeltaSplit of(List<PlannedSlice> slices) {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        try (DataOutputStream out =
                new DataOutputStream(
                        new BufferedOutputStream(new DeflaterOutputStream(compressed)))) {
            StateCodec.writeList(out, slices, PlannedSlice::write);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        long bytes = slices.stream().mapToLong(planned -> planned.slice().length()).sum();
        return new DeltaSplit(
                slices.get(0).cursor(), slices.size(), bytes, compressed.toByteArray());
    }

    /**
     * Returns a split without files that stores a watermark, since a reader can checkpoint nothing
     * but splits. The watermark covers the rows up to {@code version}.
     */
    public static DeltaSplit ofWatermark(long version, long watermark) {
        byte[] payload = ByteBuffer.allocate(Long.BYTES).putLong(watermark).array();
        return new DeltaSplit(ReadCursor.commit(version), 0, 0, payload);
    }

    /** Returns the value of a split from {@link #ofWatermark}, and nothing for any other. */
    public OptionalLong watermark() {
        return files == 0 && payload.length == Long.BYTES
                ? OptionalLong.of(ByteBuffer.wrap(payload).getLong())
                : OptionalLong.empty();
    }

    @Override
    public String splitId() {
        return ID;
    }

    /** Returns the cursor at the start of this split. */
    public ReadCursor cursor() {
        return cursor;
    }

    public int files() {
        return files;
    }

    public long bytes() {
        return bytes;
    }

    public List<PlannedSlice> slices() {
        try (DataInputStream in =
                new DataInputStream(
                        new BufferedInputStream(
                                new InflaterInputStream(new ByteArrayInputStream(payload))))) {
            List<PlannedSlice> slices = StateCodec.readList(in, PlannedSlice::read);
            // Read to the end of the stream, because only that verifies its checksum.
            if (in.read() >= 0 || slices.size() != files) {
                throw new IOException("a split has the wrong number of files");
            }
            return slices;
        } catch (IOException | RuntimeException e) {
            throw new DeltaException(StateCodec.damaged(FORMAT.name(), e), e);
        }
    }

    public static void write(DataOutput out, DeltaSplit split) throws IOException {
        ReadCursor.write(out, split.cursor);
        out.writeInt(split.files);
        out.writeLong(split.bytes);
        StateCodec.writeBytes(out, split.payload);
    }

    public static DeltaSplit read(DataInput in) throws IOException {
        return new DeltaSplit(
                ReadCursor.read(in), in.readInt(), in.readLong(), StateCodec.readBytes(in));
    }

    @Override
    public String toString() {
        return files + " files from version " + cursor.version();
    }
}
