package io.deltaj.flink.table.lookup;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Builds keys that are equal exactly when SQL's {@code =} holds. Flink passes a key in the type of
 * the join's other side or of a literal, which can be another numeric type than the column's.
 */
final class JoinKeys {
    private final LogicalType[] types;
    private final RowData.FieldGetter[] getters;

    JoinKeys(LookupPlan plan) {
        List<Integer> keys = plan.keys();
        this.types = new LogicalType[keys.size()];
        this.getters = new RowData.FieldGetter[keys.size()];
        for (int i = 0; i < types.length; i++) {
            types[i] = plan.columns().get(keys.get(i)).type();
            getters[i] = RowData.createFieldGetter(types[i], keys.get(i));
        }
    }

    /**
     * Returns the key of a table row, or null if a key column is null, since such a row matches
     * nothing.
     */
    @Nullable Object ofRow(RowData row) {
        Object[] parts = new Object[types.length];
        Arrays.setAll(parts, i -> getters[i].getFieldOrNull(row));
        return of(parts);
    }

    /** Like {@link #ofRow}, for the arguments of a lookup. */
    @Nullable Object ofArguments(GenericRowData arguments) {
        Object[] parts = new Object[types.length];
        Arrays.setAll(parts, arguments::getField);
        return of(parts);
    }

    private @Nullable Object of(Object[] parts) {
        for (int i = 0; i < parts.length; i++) {
            if (parts[i] == null) {
                return null;
            }
            parts[i] = canonical(parts[i], types[i]);
        }
        return parts.length == 1 ? parts[0] : Arrays.asList(parts);
    }

    /** Adding zero turns -0.0 into 0.0. */
    private static Object canonical(Object given, LogicalType column) {
        Object value = given instanceof DecimalData decimal ? decimal.toBigDecimal() : given;
        return switch (column.getTypeRoot()) {
            case TINYINT, SMALLINT, INTEGER, BIGINT, DECIMAL -> exact((Number) value);
            case FLOAT -> ((Number) value).floatValue() + 0f;
            case DOUBLE -> ((Number) value).doubleValue() + 0d;
            case BINARY, VARBINARY -> ByteBuffer.wrap((byte[]) value);
            default -> value;
        };
    }

    /**
     * Normalises a number to a Long if it fits, and else to a BigDecimal without trailing zeros.
     */
    private static Object exact(Number number) {
        if (number instanceof Float || number instanceof Double) {
            return Double.isFinite(number.doubleValue())
                    ? exact(BigDecimal.valueOf(number.doubleValue()))
                    : number;
        }
        if (!(number instanceof BigDecimal decimal)) {
            return number.longValue();
        }
        long whole = decimal.longValue();
        return decimal.compareTo(BigDecimal.valueOf(whole)) == 0
                ? (Object) whole
                : decimal.stripTrailingZeros();
    }
}
