package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.data.type.NameIndex;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Shows rows of one type as rows of another. Fields match by name in any letter case, and a field
 * that the source lacks is null. It is not thread-safe.
 */
final class RowFit {
    private final RowType from;
    private final RowType to;

    /** For each target field, its position in the source or -1. */
    private final int[] positions;

    private final ValueFit[] fits;
    private final RowData.FieldGetter[] getters;

    /** The target fields whose values cannot be read in place. */
    private final int[] converted;

    private final boolean identity;
    private final GenericRowData values;
    private final JoinedRowData joined = new JoinedRowData();
    private final ProjectedRowData view;

    RowFit(RowType from, RowType to, boolean inferred) {
        int count = to.getFieldCount();
        this.from = from;
        this.to = to;
        this.positions = new NameIndex(from.getFieldNames()).of(to.getFieldNames());
        this.fits = new ValueFit[count];
        this.getters = new RowData.FieldGetter[count];
        // The view reads a row of the converted values and nulls, followed by the source's row.
        int[] projection = new int[count];
        for (int i = 0; i < count; i++) {
            if (positions[i] < 0 || from.getTypeAt(positions[i]).is(LogicalTypeRoot.NULL)) {
                positions[i] = -1;
                fits[i] = ValueFit.SAME;
                getters[i] = row -> null;
            } else {
                LogicalType type = from.getTypeAt(positions[i]);
                fits[i] = ValueFit.between(type, to.getTypeAt(i), inferred);
                getters[i] = RowData.createFieldGetter(type.copy(true), positions[i]);
            }
            projection[i] =
                    positions[i] >= 0 && fits[i] == ValueFit.SAME ? count + positions[i] : i;
        }
        this.converted = IntStream.range(0, count).filter(i -> fits[i] != ValueFit.SAME).toArray();
        this.identity =
                from.getFieldCount() == count
                        && IntStream.range(0, count).allMatch(i -> projection[i] == count + i);
        this.values = new GenericRowData(count);
        this.view = ProjectedRowData.from(projection).replaceRow(joined);
    }

    boolean isIdentity() {
        return identity;
    }

    /** Returns the first target field that none of the source's values fit, or -1. */
    int firstImpossible() {
        return Arrays.asList(fits).indexOf(ValueFit.NEVER);
    }

    /** Returns the source's type for a target field that the source has. */
    LogicalType sourceType(int field) {
        return from.getTypeAt(positions[field]);
    }

    RowType target() {
        return to;
    }

    /** Returns the row itself if it can, or else a view that lasts until the next call. */
    RowData view(RowData row) throws Misfit {
        return identity ? row : view(row, row.getRowKind());
    }

    /** Returns a view with another kind. */
    RowData view(RowData row, RowKind kind) throws Misfit {
        for (int field : converted) {
            values.setField(field, valueOf(row, field));
        }
        joined.replace(values, row).setRowKind(kind);
        return view;
    }

    /** Returns a view with null for each value that does not fit, unless its field is needed. */
    RowData viewOf(RowData row, IntPredicate needed) throws Misfit {
        for (int field : converted) {
            try {
                values.setField(field, valueOf(row, field));
            } catch (Misfit misfit) {
                if (needed.test(field)) {
                    throw misfit;
                }
                values.setField(field, null);
            }
        }
        joined.replace(values, row).setRowKind(row.getRowKind());
        return view;
    }

    /** Returns a view with null for each value that does not fit. */
    RowData knownPartOf(RowData row) {
        try {
            return viewOf(row, field -> false);
        } catch (Misfit impossible) {
            throw new AssertionError(impossible);
        }
    }

    GenericRowData copy(RowData row) throws Misfit {
        GenericRowData copy = new GenericRowData(fits.length);
        for (int field = 0; field < fits.length; field++) {
            copy.setField(field, valueOf(row, field));
        }
        return copy;
    }

    @Nullable Object valueOf(RowData row, int field) throws Misfit {
        Object value = getters[field].getFieldOrNull(row);
        try {
            return value == null ? null : fits[field].apply(value);
        } catch (Misfit inside) {
            throw new Misfit(field);
        }
    }
}
