package io.deltaj.flink.data.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.write.RowValues;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.Constraints;
import io.deltaj.log.feature.Rule;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Makes the row that a put leaves in the table. All rows have the {@linkplain EventFiles#rowType
 * table's columns}. A result shares its values with the rows that it was made of.
 */
@Internal
public final class RowMerger {
    private final RowData.FieldGetter[] getters;
    private final RowValues values;
    private final boolean partial;

    /** The columns that a partial row takes from the other row where it has null. */
    private final int[] fillable;

    private final List<Computed> defaults = new ArrayList<>();
    private final List<Computed> generated = new ArrayList<>();

    private record Computed(int column, Rule rule, LogicalType type) {}

    public RowMerger(Location root, Metadata table, MergeRule rule) {
        RowType rowType = EventFiles.rowType(table);
        this.getters = new RowData.FieldGetter[rowType.getFieldCount()];
        this.values = new RowValues(root, table.columns(), rowType);
        this.partial = rule.isPartial();
        Constraints constraints = Constraints.of(root, table);
        IntStream.Builder fills = IntStream.builder();
        for (int i = 0; i < getters.length; i++) {
            LogicalType type = rowType.getTypeAt(i);
            getters[i] = RowData.createFieldGetter(type, i);
            String name = table.columns().physicalName(table.schema().get(i));
            boolean omitted = rule.omitted().contains(name);
            Optional<Rule> generator = constraints.generator(i);
            if (generator.isPresent() && (omitted || partial)) {
                generated.add(new Computed(i, generator.get(), type));
            } else if (omitted && constraints.defaultValue(i).isPresent()) {
                defaults.add(new Computed(i, constraints.defaultValue(i).orElseThrow(), type));
            }
            // Order values from two rows could make one that is greater than both.
            if (generator.isEmpty() && !rule.orderBy().contains(name)) {
                fills.add(i);
            }
        }
        this.fillable = fills.build().toArray();
    }

    /** Returns the row of a put that is merged with no other. */
    public RowData alone(RowData put) {
        if (defaults.isEmpty() && generated.isEmpty()) {
            return put;
        }
        GenericRowData row = copy(put);
        compute(row, defaults);
        return compute(row, generated);
    }

    /** Returns the row of a put that wins over the stored row, which only a partial rule reads. */
    public RowData over(RowData put, RowData stored) {
        if (!partial) {
            return alone(put);
        }
        GenericRowData row = copy(put);
        fill(row, stored);
        return compute(row, generated);
    }

    /**
     * Returns the stored row with the values of an older partial row, or null if that fills no gap.
     */
    public @Nullable RowData under(RowData put, RowData stored) {
        GenericRowData row = copy(stored);
        if (!fill(row, put)) {
            return null;
        }
        generated.forEach(column -> row.setField(column.column(), null));
        return compute(row, generated);
    }

    /** Returns a put whose columns have the values of another row's origins, one for each. */
    public RowData keeping(RowData put, int[] columns, RowData other, int[] origins) {
        GenericRowData row = copy(put);
        row.setRowKind(put.getRowKind());
        for (int i = 0; i < columns.length; i++) {
            row.setField(columns[i], getters[origins[i]].getFieldOrNull(other));
        }
        return row;
    }

    /** Returns a row with only these columns of another. */
    public RowData only(int[] columns, RowData whole) {
        GenericRowData row = new GenericRowData(getters.length);
        for (int column : columns) {
            row.setField(column, getters[column].getFieldOrNull(whole));
        }
        return row;
    }

    private GenericRowData copy(RowData source) {
        GenericRowData row = new GenericRowData(getters.length);
        for (int i = 0; i < getters.length; i++) {
            row.setField(i, getters[i].getFieldOrNull(source));
        }
        return row;
    }

    private boolean fill(GenericRowData row, RowData other) {
        boolean filled = false;
        for (int column : fillable) {
            if (row.isNullAt(column) && !other.isNullAt(column)) {
                row.setField(column, getters[column].getFieldOrNull(other));
                filled = true;
            }
        }
        return filled;
    }

    private RowData compute(GenericRowData row, List<Computed> columns) {
        for (Computed computed : columns) {
            if (row.isNullAt(computed.column())) {
                row.setField(
                        computed.column(),
                        FlinkValues.toFlink(
                                computed.rule().evaluate(values.of(row)), computed.type()));
            }
        }
        return row;
    }
}
