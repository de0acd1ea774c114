package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/**
 * The rows that some keys replace, as a writer or an attempt at a commit found them. They are all
 * live rows with those keys in one version of the table, as changed by the pending flushes.
 *
 * @param keyIdentity the {@link KeyedTable#identity} under which the keys were hashed and read
 * @param range covers the routing hashes of the keys
 * @param version the table's version, or {@link #NOT_SEARCHED}
 * @param pendingFlushes the ids of the writer's earlier flushes that this version lacks
 * @param pendingFiles the decoded paths of those flushes' data files
 * @param pieces the change files, under that version's metadata, if any were written
 */
@Internal
public record Findings(
        String keyIdentity,
        HashRange range,
        long version,
        List<Long> pendingFlushes,
        Set<String> pendingFiles,
        RowSet replaced,
        List<ChangePiece> pieces) {
    public static final long NOT_SEARCHED = -1;

    /** Returns findings that leave the whole search to the committer. */
    public static Findings notSearched(KeyedTable table, HashRange range) {
        return new Findings(
                table.identity(),
                range,
                NOT_SEARCHED,
                List.of(),
                Set.of(),
                new RowSet(),
                List.of());
    }

    public static void write(DataOutput out, Findings findings) throws IOException {
        StateCodec.writeString(out, findings.keyIdentity);
        out.writeLong(findings.range.first());
        out.writeLong(findings.range.last());
        out.writeLong(findings.version);
        StateCodec.writeList(out, findings.pendingFlushes, DataOutput::writeLong);
        StateCodec.writeList(out, findings.pendingFiles, StateCodec::writeString);
        RowSet.write(out, findings.replaced);
        StateCodec.writeList(out, findings.pieces, ChangePiece::write);
    }

    static Findings readV1(DataInput in) throws IOException {
        return new Findings(
                StateCodec.readString(in),
                new HashRange(in.readLong(), in.readLong()),
                in.readLong(),
                StateCodec.readList(in, DataInput::readLong),
                Set.copyOf(StateCodec.readList(in, StateCodec::readString)),
                RowSet.read(in),
                StateCodec.readList(in, ChangePiece::read));
    }
}
