package io.deltaj.flink.sync.wire;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.List;

/**
 * One record of the shuffle. A row travels without its table and schema, which a {@link Heading}
 * has announced.
 */
@Internal
public sealed interface Parcel {
    /** Returns the hash that chooses the writer. It is not sent. */
    int route();

    /** A row of the table and schema that its slot was last given. */
    record Body(
            int route,
            long slot,
            BinaryRowData row,
            List<String> unchanged,
            @Nullable SourcePosition position,
            boolean repeated)
            implements Parcel {}

    /** Gives a slot its table and schema. */
    record Heading(int route, long slot, SourceTable table, SourceSchema schema)
            implements Parcel, Serializable {}

    /** Any event but a row. */
    record Notice(int route, SyncEvent event) implements Parcel, Serializable {}
}
