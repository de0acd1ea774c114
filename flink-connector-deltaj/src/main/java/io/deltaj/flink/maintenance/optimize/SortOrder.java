package io.deltaj.flink.maintenance.optimize;

import io.deltaj.common.TableError;
import io.deltaj.log.Clustering;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Column;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.log.stats.StatsColumn;
import io.deltaj.log.stats.StatsSchema;
import io.deltaj.storage.Location;

import java.util.ArrayList;
import java.util.List;

/**
 * The columns to sort by, if any.
 *
 * @param paths logical names, in the table's letter case
 * @param signature the physical names as text, to tag the files that have this order
 * @param clustering whether they are the table's clustering columns
 */
record SortOrder(List<List<String>> paths, String signature, boolean clustering) {
    /** The columns share the bits of one sort key, so more columns mean a coarser order. */
    private static final int MAX_COLUMNS = 16;

    static SortOrder of(Location table, Snapshot snapshot, List<List<String>> requested) {
        List<List<String>> clustering = Clustering.columns(snapshot);
        if (!requested.isEmpty() && !clustering.isEmpty()) {
            throw TableError.in(
                            table,
                            "it is clustered by %s, and takes no other order",
                            names(clustering))
                    .as(IllegalArgumentException::new)
                    .remedy("Leave the Z-order columns out");
        }
        if (requested.size() > MAX_COLUMNS) {
            throw TableError.in(table, "a Z-order has at most %s columns", MAX_COLUMNS)
                    .as(IllegalArgumentException::new)
                    .remedy("Name fewer");
        }
        Metadata metadata = snapshot.getMetadata();

        List<StatsColumn> indexed =
                StatsSchema.of(metadata, Clustering.physicalColumns(snapshot)).columns();
        List<List<String>> logical = new ArrayList<>();
        List<List<String>> physical = new ArrayList<>();
        for (List<String> path : requested.isEmpty() ? clustering : requested) {
            List<String> resolved = resolve(table, metadata.columns(), path);
            List<String> stored = metadata.columns().physicalPath(resolved);
            if (physical.contains(stored)) {
                throw invalid(table, path, "is named twice").remedy("Name it once");
            }
            if (indexed.stream().noneMatch(c -> c.path().equals(stored) && c.hasBounds())) {
                throw invalid(
                                table,
                                path,
                                "has no minimum and maximum in the table's statistics, so sorting by it would skip no files")
                        .remedy(
                                "Name a number, string, date or timestamp that 'delta.dataSkippingStatsColumns' covers");
            }
            logical.add(resolved);
            physical.add(stored);
        }
        return new SortOrder(logical, Json.write(physical), !clustering.isEmpty());
    }

    /** Returns the path in the table's letter case. */
    private static List<String> resolve(Location table, TableColumns columns, List<String> path) {
        if (columns.isPartition(path.get(0))) {
            throw invalid(table, path, "is a partition column, which has one value in a file")
                    .remedy("Leave it out");
        }
        List<String> resolved = new ArrayList<>();
        DataType type = columns.schema();
        for (String name : path) {
            StructType parent = type instanceof StructType struct ? struct : StructType.of();
            int index = parent.indexOf(name);
            if (index < 0) {
                throw invalid(table, path, "does not exist")
                        .remedy("Name one of %s", parent.names());
            }
            resolved.add(parent.get(index).name());
            type = parent.get(index).type();
        }
        return resolved;
    }

    private static TableError<IllegalArgumentException> invalid(
            Location table, List<String> path, String predicate) {
        return TableError.in(table, "the Z-order column %s %s", new Column(path), predicate)
                .as(IllegalArgumentException::new);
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
