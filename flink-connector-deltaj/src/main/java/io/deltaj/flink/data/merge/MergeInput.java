package io.deltaj.flink.data.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.log.action.AddCdcFile;

import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * What it takes to merge a flush's changes again, if the table has changed under them. Those
 * changes are the rows of its {@link EventFiles} and then of its data files, unless the rule
 * {@linkplain MergeRule#buildsOnStoredRows builds on stored rows}. Those files then hold merged
 * rows, which are only a result.
 *
 * @param flushId the same as in the flush's hint, which may have been dropped
 * @param decided the events of the keys that the writer merged. Unless the rule builds on stored
 *     rows, they are only the deletes, and under {@code reject} the puts that a later one overtook
 * @param undecided the events of the keys that it left to the committer
 * @param marks the deletes to remember, whatever becomes of their keys
 */
@Internal
public record MergeInput(
        long flushId,
        MergeRule rule,
        List<AddCdcFile> decided,
        List<AddCdcFile> undecided,
        @Nullable MarkFile marks) {
    public MergeInput {
        decided = List.copyOf(decided);
        undecided = List.copyOf(undecided);
    }

    /** Names the events when one is rejected. It stays the same if their files are rewritten. */
    public String source() {
        return HexFormat.of().toHexDigits(flushId);
    }

    public List<AddCdcFile> eventFiles() {
        return Stream.concat(decided.stream(), undecided.stream()).toList();
    }

    public static void write(DataOutput out, MergeInput input) throws IOException {
        out.writeLong(input.flushId);
        MergeRule.write(out, input.rule);
        StateCodec.writeActions(out, input.decided);
        StateCodec.writeActions(out, input.undecided);
        StateCodec.writeNullable(out, input.marks, MarkFile::write);
    }

    public static MergeInput read(DataInput in) throws IOException {
        return new MergeInput(
                in.readLong(),
                MergeRule.read(in),
                StateCodec.readActions(in, AddCdcFile.class),
                StateCodec.readActions(in, AddCdcFile.class),
                StateCodec.readNullable(in, MarkFile::read));
    }
}
