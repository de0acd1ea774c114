package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.spec.TargetNames;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.action.Metadata;

import org.jspecify.annotations.Nullable;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The source tables that one table mirrors. */
final class TableSources {
    private final ProjectedTable table;
    private final TargetNames names;

    private @Nullable Metadata definition;
    private List<SourceTable> sources = List.of();
    private Set<SourceTable> known = Set.of();
    private @Nullable SourceTable lastContained;

    TableSources(ProjectedTable table, TargetNames names) {
        this.table = table;
        this.names = names;
    }

    @SuppressWarnings("ReferenceEquality")
    private List<SourceTable> sources() {
        if (definition != table.metadata()) {
            definition = table.metadata();
            sources = SyncProperties.sources(table.ref(), definition);
            known = new HashSet<>(sources);
            lastContained = null;
        }
        return sources;
    }

    /** It is called for each row, mostly with the same object. */
    @SuppressWarnings("ReferenceEquality")
    boolean contains(SourceTable source) {
        sources();
        if (source != lastContained && known.contains(source)) {
            lastContained = source;
        }
        return source == lastContained;
    }

    /** Whether another source has the table, and the template does not mean them to share it. */
    boolean collidesWith(SourceTable source) {
        return !contains(source) && !sources().isEmpty() && !names.merges(sources.get(0), source);
    }

    /** Returns the alteration that adds a source, or refuses the source. */
    Alteration adding(SourceTable source, @Nullable SourceSchema schema) {
        if (collidesWith(source)) {
            throw BadInput.of(
                            table.ref(),
                            Reason.TABLE,
                            "mirrors %s, and the source table %s has the same name here",
                            sources.get(0),
                            source)
                    .remedy(
                            "Set 'sync.table-name' to a template that tells them apart, or that leaves out the parts in which they differ to merge them. Or leave one out with 'sync.exclude'");
        }
        PrimaryKey stored = PrimaryKey.storedIn(table.ref(), table.metadata());
        PrimaryKey given = schema == null ? PrimaryKey.NONE : new PrimaryKey(schema.key());
        if (!sources().isEmpty()
                && !stored.isEmpty()
                && !given.isEmpty()
                && !given.matches(stored)) {
            throw BadInput.of(
                            table.ref(),
                            Reason.TABLE,
                            "mirrors %s with the key %s, and 'sync.table-name' would merge %s with the key %s into it",
                            sources.get(0),
                            stored,
                            source,
                            given)
                    .remedy(
                            "Add {db} or {schema} to the template to tell them apart, or leave one out with 'sync.exclude'");
        }
        return new Alteration.SetProperties(
                SyncProperties.ofSources(
                        Stream.concat(sources().stream(), Stream.of(source)).toList()));
    }

    /** Whether the table's positions are those of this source's log. */
    boolean isFirst(SourceTable source) {
        return !sources().isEmpty() && sources.get(0).equals(source);
    }

    boolean areSeveral() {
        return sources().size() > 1;
    }

    /** Refuses a change that would hit the rows of the other sources too. */
    void requireOnly(SourceTable source, String change) {
        if (areSeveral()) {
            throw BadInput.of(
                            table.ref(),
                            Reason.TABLE,
                            "merges %d source tables, so it cannot follow the %s of %s",
                            sources.size(),
                            change,
                            source)
                    .remedy(
                            "Make the change yourself with DELETE or ALTER TABLE and filter the event out, or give each source a table of its own with 'sync.table-name'");
        }
    }
}
