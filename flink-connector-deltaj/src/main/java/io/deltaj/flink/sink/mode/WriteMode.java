package io.deltaj.flink.sink.mode;

import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.io.Serializable;
import java.util.Map;

/** One way of turning rows into commits. */
@Internal
public interface WriteMode extends Serializable {

    /** Names the mode in state. */
    String name();

    /** Whether this mode can commit restored results that a mode of the given name wrote. */
    default boolean canCommit(String mode, Snapshot table) {
        return mode.equals(name());
    }

    /**
     * Whether the whole input is one statement: bounded, and committed once, at its end, even if it
     * is empty. Otherwise each checkpoint with rows is a commit.
     */
    default boolean isAtomic() {
        return false;
    }

    /** Is false for a mode that only changes or removes stored rows. */
    default boolean addsRows() {
        return true;
    }

    /** Returns the properties that a table created by the sink gets unless the user set them. */
    default Map<String, String> newTableProperties() {
        return Map.of();
    }

    /**
     * Throws if the mode cannot write such a table. It is asked when the sink is built, and by
     * writers and committer whenever the metadata has changed.
     */
    default void check(String table, Metadata metadata) {}

    /** Throws if the mode cannot change a table that exists, whatever the commit makes of it. */
    default void checkExisting(String table, Metadata metadata) {}

    /** Routes rows of this type to writers, as {@link Shuffle} does. It must add no operator. */
    default DataStream<RowData> distribute(DataStream<RowData> input, RowType rowType) {
        return input;
    }

    /** Called before the first row, and between two flushes if the table's metadata has changed. */
    ModeWriter createWriter(WriterContext context) throws IOException;

    /** Called in the one committing subtask, during task initialization. */
    ModeCommitter createCommitter(CommitterContext context) throws IOException;
}
