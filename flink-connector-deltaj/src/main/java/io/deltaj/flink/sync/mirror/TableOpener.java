package io.deltaj.flink.sync.mirror;

import io.deltaj.catalog.TableName;
import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;

import org.jspecify.annotations.Nullable;

import java.util.Optional;

/**
 * Opens or creates a mirror's table. It remembers why it could not until the next barrier, so that
 * a stream of rejected events costs the catalog nothing.
 */
final class TableOpener {
    private final SyncSpec spec;
    private final TrailStore trails;
    private final TargetEntry entry;

    private boolean missing;
    private @Nullable BadRowException refusal;

    /** The schema that the refusal is about, or null if it is about the name. */
    private @Nullable SourceSchema refusedSchema;

    TableOpener(SyncSpec spec, TableName name, TrailStore trails) {
        this.spec = spec;
        this.trails = trails;
        this.entry = new TargetEntry(spec.directory(), name);
    }

    /** Returns null if the table is missing, and the event creates none. */
    @Nullable ProjectedTable open(SourceTable source, SyncEvent event) {
        SourceSchema schema = TableEvents.schemaOf(event);
        if (refusal != null && (refusedSchema == null || refusedSchema.equals(schema))) {
            throw refusal;
        }
        try {
            return findOrCreate(source, schema, event);
        } catch (BadRowException e) {
            refusal = e;
            refusedSchema = e.reason() == Reason.TABLE ? null : schema;
            throw e;
        }
    }

    private @Nullable ProjectedTable findOrCreate(
            SourceTable source, @Nullable SourceSchema schema, SyncEvent event) {
        if (entry.name().folded().equals(spec.names().strays().folded())) {
            throw BadInput.of(entry.name(), Reason.TABLE, "is kept for rejected events")
                    .remedy("Give its source another name with 'sync.table-name'");
        }
        Optional<TableRef> found = missing && schema == null ? Optional.empty() : entry.find();
        missing = found.isEmpty();
        if (found.isPresent()) {
            return new ProjectedTable(spec, found.get(), false, trails);
        } else if (schema == null) {
            return null;
        }
        boolean created =
                entry.create(
                        ref ->
                                OlderRows.withFirstDefaults(
                                        ref,
                                        SourceDefinition.of(spec.optionsOf(ref), source, schema),
                                        event));
        return new ProjectedTable(spec, entry.require(), created, trails);
    }

    void forget() {
        missing = false;
        refusal = null;
    }
}
