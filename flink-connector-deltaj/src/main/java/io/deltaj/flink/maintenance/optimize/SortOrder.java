package io.deltaj.flink.maintenance.optimize;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Clustering;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Column;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.stats.StatsColumn;
import io.deltaj.log.stats.StatsSchema;

import java.util.ArrayList;
import java.util.List;

/**
 * The columns to sort by, if any.
 *
 * @param paths logical names, spelt as the table does
 * @param signature the physical names as text, which tells files that are sorted this way
 * @param clustering whether they are the table's clustering columns
 */
record SortOrder(List<List<String>> paths, String signature, boolean clustering) {
    /** Each column has fewer bits of the key as there are more. */
    private static final int MAX_COLUMNS = 16;

    static SortOrder of(TableOptions table, Snapshot snapshot, List<List<String>> asked) {
        List<List<String>> clustering = Clustering.columns(snapshot);
        if (!asked.isEmpty() && !clustering.isEmpty()) {
            throw table.invalid(
                    "it is clustered by %s, and takes no other order. Leave the Z-order columns out."
                            .formatted(names(clustering)));
        }
        if (asked.size() > MAX_COLUMNS) {
            throw table.invalid(
                    "a Z-order has at most %s columns. Name fewer.".formatted(MAX_COLUMNS));
        }
        Metadata metadata = snapshot.getMetadata();
        ColumnMapping mapping = ColumnMapping.of(metadata.configuration());
        List<StatsColumn> indexed =
                StatsSchema.of(metadata, Clustering.physicalColumns(snapshot)).columns();
        List<List<String>> logical = new ArrayList<>();
        List<List<String>> physical = new ArrayList<>();
        for (List<String> path : asked.isEmpty() ? clustering : asked) {
            List<StructField> fields = resolve(table, metadata, path);
            List<String> stored = fields.stream().map(mapping::physicalName).toList();
            if (physical.contains(stored)) {
                throw refuse(table, path, "is named twice. Name it once");
            }
            if (indexed.stream().noneMatch(c -> c.path().equals(stored) && c.hasBounds())) {
                throw refuse(
                        table,
                        path,
                        "has no minimum and maximum in the table's statistics, so no filter would"
                                + " gain. Name a number, string, date or timestamp that"
                                + " 'delta.dataSkippingStatsColumns' covers");
            }
            logical.add(fields.stream().map(StructField::name).toList());
            physical.add(stored);
        }
        return new SortOrder(logical, Json.write(physical), !clustering.isEmpty());
    }

    private static List<StructField> resolve(
            TableOptions table, Metadata metadata, List<String> path) {
        if (metadata.partitionColumns().stream().anyMatch(path.get(0)::equalsIgnoreCase)) {
            throw refuse(
                    table,
                    path,
                    "is a partition column, which has one value in a file. Leave it out");
        }
        List<StructField> fields = new ArrayList<>();
        DataType type = metadata.schema();
        for (String name : path) {
            StructType parent = type instanceof StructType struct ? struct : StructType.of();
            if (parent.find(name).isEmpty()) {
                throw refuse(table, path, "does not exist. Name one of " + parent.names());
            }
            fields.add(parent.find(name).orElseThrow());
            type = fields.get(fields.size() - 1).type();
        }
        return fields;
    }

    private static IllegalArgumentException refuse(
            TableOptions table, List<String> path, String why) {
        return table.invalid("the Z-order column %s %s.".formatted(new Column(path), why));
    }

    boolean isEmpty() {
        return paths.isEmpty();
    }

    List<String> names() {
        return names(paths);
    }

    private static List<String> names(List<List<String>> paths) {
        return paths.stream().map(path -> new Column(path).toString()).toList();
    }
}
