package io.deltaj.flink.source.split;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.ColumnMapping;

import org.apache.flink.annotation.Internal;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Map;

/**
 * A commit that both retracts and adds rows, so that one reader must see all of it. That reader
 * lists the files from the log, which keeps the split small however many files there are.
 *
 * @param before the metadata of the files that the commit removes
 * @param after the metadata of the files that it adds
 * @param fingerprint a hash of the commit's paths, which tells it from the same version of a
 *     recreated table
 */
@Internal
public record WholeCommit(Metadata before, Metadata after, long fingerprint) {
    /** Drops all table properties except the column mapping mode, which is needed to read files. */
    public static WholeCommit of(Metadata before, Metadata after, long fingerprint) {
        return new WholeCommit(stripped(before), stripped(after), fingerprint);
    }

    private static Metadata stripped(Metadata metadata) {
        String mapping = metadata.columns().mapping().toString();
        return metadata.withDescription(null)
                .withConfiguration(Map.of(ColumnMapping.MODE_PROPERTY, mapping));
    }

    static void write(DataOutput out, WholeCommit commit) throws IOException {
        StateCodec.writeAction(out, commit.after);
        StateCodec.writeNullable(
                out,
                commit.before.equals(commit.after) ? null : commit.before,
                StateCodec::writeAction);
        out.writeLong(commit.fingerprint);
    }

    static WholeCommit read(DataInput in) throws IOException {
        Metadata after = StateCodec.readAction(in, Metadata.class);
        Metadata before =
                StateCodec.readNullable(in, input -> StateCodec.readAction(input, Metadata.class));
        return new WholeCommit(before == null ? after : before, after, in.readLong());
    }
}
