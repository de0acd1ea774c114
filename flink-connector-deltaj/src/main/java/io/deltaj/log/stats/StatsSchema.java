package io.deltaj.log.stats;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.log.schema.UserDefinedTypes;
import io.deltaj.parquet.LeafStats;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Chooses the columns of a table that get statistics, and builds the statistics of a new file. */
@Internal
public final class StatsSchema {
    private final List<StatsColumn> columns = new ArrayList<>();
    private final TableColumns table;
    private final int prefixLength;
    private final List<List<String>> named = new ArrayList<>();
    private int remainingIndexed;

    private StatsSchema(Metadata metadata, Collection<List<String>> required) {
        Map<String, String> properties = metadata.configuration();
        table = metadata.columns();
        prefixLength = TableProperty.STATS_STRING_PREFIX_LENGTH.get(properties);
        Optional<String> listed = TableProperty.STATS_COLUMNS.get(properties);
        remainingIndexed =
                listed.isPresent() ? 0 : TableProperty.NUM_INDEXED_COLUMNS.get(properties);
        for (List<String> path : listed.map(SqlText::parseNames).orElse(List.of())) {
            if (metadata.schema().find(path).isPresent()) {
                named.add(table.physicalPath(path));
            }
        }
        named.addAll(required);
        table.dataColumns().fields().forEach(column -> collect(List.of(), column, false));
    }

    /** Follows {@code delta.dataSkippingStatsColumns}, or else the number of indexed columns. */
    public static StatsSchema of(Metadata metadata) {
        return of(metadata, List.of());
    }

    /** Also includes the given physical paths, because clustering columns must have statistics. */
    public static StatsSchema of(Metadata metadata, Collection<List<String>> required) {
        return new StatsSchema(metadata, required);
    }

    /** Returns the leaf fields that get statistics, in the schema's order. */
    public List<StatsColumn> columns() {
        return List.copyOf(columns);
    }

    /** Returns the {@code stats} of a new file, given its Parquet statistics by physical path. */
    public String toJson(long rowCount, Map<List<String>, LeafStats> leaves) {
        Map<List<String>, ColumnStats> stats = new LinkedHashMap<>();
        for (StatsColumn column : columns) {
            LeafStats leaf = leaves.get(column.path());
            if (leaf != null) {
                // Engines disagree on where NaN sorts, so a column with NaN gets no bounds.
                stats.put(
                        column.path(),
                        column.hasBounds() && !leaf.mayHaveNaN()
                                ? ColumnStats.of(leaf, column.field().type())
                                : ColumnStats.unbounded(leaf.nullCount()));
            }
        }
        return new FileStats(rowCount, true, stats).toJson(prefixLength);
    }

    private void collect(List<String> parent, StructField field, boolean parentNamed) {
        List<String> path = FieldWalker.child(parent, table.physicalName(field));
        boolean isNamed = parentNamed || named.contains(path);
        // To Spark a user-defined type is one column without bounds, whatever it is stored as.
        boolean opaque = UserDefinedTypes.isUserType(field);
        if (field.type() instanceof StructType struct && !opaque) {
            struct.fields().forEach(child -> collect(path, child, isNamed));
            return;
        }
        if ((isNamed || remainingIndexed != 0) && field.type() != PrimitiveType.VOID && !opaque) {
            columns.add(new StatsColumn(List.copyOf(path), field));
        }
        remainingIndexed -= remainingIndexed > 0 ? 1 : 0;
    }
}
