package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.alter.AddedDefault;
import io.deltaj.flink.sync.alter.AlteredMetadata;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.event.SyncEvent.RowChange;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Gives an added column's default to the rows from before that column which arrive after it, as
 * those of a slower Kafka partition do. The stored rows have got it already.
 */
final class OlderRows {
    private static final int MAX_SCHEMAS = 64;

    private final ProjectedTable table;
    private List<Added> added = List.of();
    private final List<Alteration.Extend> unplaced = new ArrayList<>();

    /** Has the completion of each schema, which is empty if it lacks none of the columns. */
    private record Added(AddedDefault stored, Map<SourceSchema, Optional<Completion>> bySchema) {}

    private record Completion(SourceSchema schema, RowData values) {}

    OlderRows(ProjectedTable table) {
        this.table = table;
    }

    /**
     * Stores the defaults of a table's first row in its definition, since that row may have
     * overtaken some from before its columns.
     */
    static Metadata withFirstDefaults(TableRef ref, Metadata definition, SyncEvent first) {
        if (!(first instanceof RowChange row)
                || row.position() == null
                || row.schema().defaults() == null) {
            return definition;
        }
        SourceSchema schema = row.schema();
        Alteration.Extend all =
                AlteredMetadata.extension(
                        ref,
                        definition.withSchema(StructType.of()),
                        schema.rowType(),
                        schema.defaults());
        if (all.fill().length == 0) {
            return definition;
        }
        AddedDefault defaults =
                AddedDefault.of(all, row.position())
                        .amongFirst(schema.hidesRenames() ? all.schema().names() : List.of());
        Map<String, String> properties = new LinkedHashMap<>(definition.configuration());
        properties.putAll(SyncProperties.ofFirstDefaults(defaults));
        return definition.withConfiguration(properties);
    }

    /** Takes note of the table's latest metadata. */
    void follow() {
        added =
                SyncProperties.addedDefaults(table.ref(), table.metadata()).stream()
                        .map(stored -> new Added(stored, new HashMap<>()))
                        .toList();
    }

    void altered(Alteration alteration) {
        if (alteration instanceof Alteration.Extend extend && extend.fill().length > 0) {
            unplaced.add(extend);
        } else if (alteration instanceof Alteration.Recreate) {
            unplaced.clear();
        }
    }

    /** Returns what stores the defaults that this row has brought, or null if there are none. */
    @Nullable Alteration placing(@Nullable SourcePosition row) {
        if (unplaced.isEmpty()) {
            return null;
        }
        List<Alteration.Extend> fills = List.copyOf(unplaced);
        unplaced.clear();
        if (row == null) {
            return null;
        }
        List<AddedDefault> all = new ArrayList<>();
        fills.forEach(fill -> all.add(AddedDefault.of(fill, row)));
        added.forEach(earlier -> all.add(earlier.stored));
        return new Alteration.SetProperties(SyncProperties.ofAddedDefaults(table.metadata(), all));
    }

    /** Returns the change itself unless it is such a row. */
    RowChange complete(RowChange change) {
        SourcePosition position = change.position();
        if (added.isEmpty() || position == null || !SchemaRoute.isPut(change.row())) {
            return change;
        }
        RowChange whole = change;
        for (Added next : added) {
            if (position.isBefore(next.stored.before())) {
                whole = complete(whole, next);
            }
        }
        return whole;
    }

    private RowChange complete(RowChange change, Added columns) {
        if (columns.bySchema.size() >= MAX_SCHEMAS) {
            columns.bySchema.clear();
        }
        RowData row = change.row();
        return columns.bySchema
                .computeIfAbsent(change.schema(), schema -> completion(schema, columns.stored))
                .map(
                        rest ->
                                new RowChange(
                                        change.table(),
                                        rest.schema,
                                        new JoinedRowData(row.getRowKind(), row, rest.values),
                                        change.unchanged(),
                                        change.position(),
                                        change.repeated()))
                .orElse(change);
    }

    private Optional<Completion> completion(SourceSchema schema, AddedDefault columns) {
        NameIndex given = new NameIndex(schema.rowType().getFieldNames());
        List<RowField> defaults = columns.rowType().getFields();
        int[] lacking =
                IntStream.range(0, defaults.size())
                        .filter(i -> given.of(defaults.get(i).getName()) < 0)
                        .filter(
                                i ->
                                        table.metadata().schema().indexOf(defaults.get(i).getName())
                                                >= 0)
                        .toArray();
        // A column that the first row no longer had may be a lacking one under its old name.
        NameIndex first = new NameIndex(columns.firstColumns());
        boolean mayRename =
                !columns.firstColumns().isEmpty()
                        && schema.rowType().getFieldNames().stream()
                                .anyMatch(name -> first.of(name) < 0);
        if (lacking.length == 0 || mayRename) {
            return Optional.empty();
        }
        List<RowField> fields = new ArrayList<>(schema.rowType().getFields());
        IntStream.of(lacking).mapToObj(defaults::get).forEach(fields::add);
        SourceSchema whole = SourceSchema.of(new RowType(fields), schema.key());
        return Optional.of(
                new Completion(
                        schema.isInferred() ? whole.asInferred() : whole,
                        ProjectedRowData.from(lacking).replaceRow(columns.values())));
    }
}
