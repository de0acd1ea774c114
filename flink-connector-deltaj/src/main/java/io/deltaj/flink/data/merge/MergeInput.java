package io.deltaj.flink.data.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.log.action.AddCdcFile;

import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * What it takes to merge a flush's changes again, if the table has changed under them. Those
 * changes are the rows of its {@link EventFiles} and then, unless the rule is partial, of its data
 * files. The data files of a partial rule hold merged rows, which are only a result.
 *
 * @param id names the events when one is rejected. It stays the same if their files are rewritten
 * @param decided the events of the keys that the writer merged. Unless the rule is partial, they
 *     are only the deletes, and under {@code reject} the puts that a later one overtook
 * @param undecided the events of the keys that it left to the committer
 * @param marks the deletes to remember, whatever becomes of their keys
 */
@Internal
public record MergeInput(
        String id,
        MergeRule rule,
        List<AddCdcFile> decided,
        List<AddCdcFile> undecided,
        @Nullable MarkFile marks) {
    public MergeInput {
        decided = List.copyOf(decided);
        undecided = List.copyOf(undecided);
    }

    /** Returns an id for the events of a flush. */
    public static String newId(long flushId) {
        return new UUID(UUID.randomUUID().getMostSignificantBits(), flushId).toString();
    }

    /** Returns the id that the flush has in its hint, even after the hint was dropped. */
    public long flushId() {
        return UUID.fromString(id).getLeastSignificantBits();
    }

    public List<AddCdcFile> eventFiles() {
        return Stream.concat(decided.stream(), undecided.stream()).toList();
    }

    public static void write(DataOutput out, MergeInput input) throws IOException {
        StateCodec.writeString(out, input.id);
        MergeRule.write(out, input.rule);
        StateCodec.writeActions(out, input.decided);
        StateCodec.writeActions(out, input.undecided);
        StateCodec.writeNullable(out, input.marks, MarkFile::write);
    }

    public static MergeInput read(DataInput in) throws IOException {
        return new MergeInput(
                StateCodec.readString(in),
                MergeRule.read(in),
                StateCodec.readActions(in, AddCdcFile.class),
                StateCodec.readActions(in, AddCdcFile.class),
                StateCodec.readNullable(in, MarkFile::read));
    }
}
