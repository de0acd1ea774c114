package io.deltaj.flink.sync.wire;

import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;

/**
 * Makes events of the parcels that one writer gets. Equal schemas become one object, and so do
 * equal tables.
 */
@Internal
public final class Unpacker {
    private final Map<Long, Parcel.Heading> slots = new HashMap<>();
    private final Map<SourceTable, WeakReference<SourceTable>> tables = new WeakHashMap<>();
    private final Map<SourceSchema, WeakReference<SourceSchema>> schemas = new WeakHashMap<>();

    /** Returns null for a parcel that only announces rows. */
    public @Nullable SyncEvent open(Parcel parcel) {
        if (parcel instanceof Parcel.Body body) {
            Parcel.Heading heading = Objects.requireNonNull(slots.get(body.slot()));
            return new SyncEvent.RowChange(
                    heading.table(),
                    heading.schema(),
                    body.row(),
                    body.unchanged(),
                    body.position(),
                    body.repeated());
        } else if (parcel instanceof Parcel.Heading heading) {
            slots.put(
                    heading.slot(),
                    new Parcel.Heading(
                            0,
                            heading.slot(),
                            intern(tables, heading.table()),
                            intern(schemas, heading.schema())));
            return null;
        }
        return ((Parcel.Notice) parcel).event();
    }

    private static <T> T intern(Map<T, WeakReference<T>> known, T item) {
        return Objects.requireNonNullElse(
                known.computeIfAbsent(item, WeakReference::new).get(), item);
    }
}
