package io.deltaj.flink.source.enumerator;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.StateFormat;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.source.plan.ReadStoppedException;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.split.DeltaSplit;

import org.apache.flink.annotation.Internal;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * The enumerator's checkpointed state. Files that were discovered but not assigned are planned
 * again after a restore.
 *
 * @param cursor everything before it was assigned
 * @param startTime commits before this time are skipped
 * @param returned splits that came back from a failed reader
 * @param changeReader the subtask that emits ordered changes
 * @param snapshotShared whether snapshot rows from other subtasks may still be in flight
 */
@Internal
public record EnumeratorState(
        String tableId,
        ChangeMode mode,
        ReadCursor cursor,
        long startTime,
        List<DeltaSplit> returned,
        int changeReader,
        boolean snapshotShared) {

    /** Version 2 adds whole commits and positions in them. Version 1 is a subset of its layout. */
    public static final StateFormat<EnumeratorState> FORMAT =
            new StateFormat<>(
                    "enumerator state of a deltaj source",
                    EnumeratorState::write,
                    List.of(EnumeratorState::read, EnumeratorState::read));

    static EnumeratorState initial(SourceQuery query) {
        return new EnumeratorState(
                query.tableId(),
                query.mode(),
                query.range().start(),
                query.range().startTime(),
                List.of(),
                0,
                false);
    }

    void requireMatches(SourceQuery query) {
        if (!tableId.equals(query.tableId())) {
            throw ReadStoppedException.tableReplaced(query.table(), tableId, query.tableId());
        }
        if (mode != query.mode()) {
            throw TableError.in(
                            query.table(),
                            "the state was taken with '%s' = '%s'",
                            DeltaOptions.SCAN_CHANGES.key(),
                            TableOptions.format(mode))
                    .as(ReadStoppedException::new)
                    .remedy("Use that value again, or start without state from an offset");
        }
    }

    private static void write(DataOutput out, EnumeratorState state) throws IOException {
        StateCodec.writeString(out, state.tableId);
        StateCodec.writeEnum(out, state.mode);
        ReadCursor.write(out, state.cursor);
        out.writeLong(state.startTime);
        StateCodec.writeList(out, state.returned, DeltaSplit::write);
        out.writeInt(state.changeReader);
        out.writeBoolean(state.snapshotShared);
    }

    private static EnumeratorState read(DataInput in) throws IOException {
        return new EnumeratorState(
                StateCodec.readString(in),
                StateCodec.readEnum(in, ChangeMode.class),
                ReadCursor.read(in),
                in.readLong(),
                StateCodec.readList(in, DeltaSplit::read),
                in.readInt(),
                in.readBoolean());
    }
}
