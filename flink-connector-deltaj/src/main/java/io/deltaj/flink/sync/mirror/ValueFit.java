package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.data.type.TypeMapping;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns a value in Flink's internal form into the same value of another type. */
@FunctionalInterface
interface ValueFit {
    ValueFit SAME = value -> value;

    ValueFit NEVER =
            value -> {
                throw new Misfit();
            };

    Object apply(Object value) throws Misfit;

    /**
     * Returns the conversion between two types. It is {@link #SAME} only if a field of one type can
     * be read as a field of the other, also from a binary row, and {@link #NEVER} if no value fits.
     *
     * @param inferred whether the source's type is that of a JSON value
     */
    static ValueFit between(LogicalType source, LogicalType target, boolean inferred) {
        LogicalType from = TypeMapping.plain(source);
        if (from.is(LogicalTypeRoot.NULL)) {
            // It is never called, since every value is null.
            return value -> value;
        } else if (from.getTypeRoot() != target.getTypeRoot()) {
            return ScalarFits.between(from, target, inferred);
        }
        return switch (from.getTypeRoot()) {
            case ROW -> ofRows((RowType) from, (RowType) target, inferred);
            case ARRAY ->
                    ofArrays(from.getChildren().get(0), target.getChildren().get(0), inferred);
            case MAP -> ofMaps(from.getChildren(), target.getChildren(), inferred);
            default -> ScalarFits.between(from, target, inferred);
        };
    }

    private static ValueFit ofRows(RowType from, RowType to, boolean inferred) {
        RowFit fit = new RowFit(from, to, inferred);
        if (fit.firstImpossible() >= 0 && !inferred) {
            return NEVER;
        }
        return fit.isIdentity() ? SAME : value -> fit.copy((RowData) value);
    }

    private static ValueFit ofArrays(LogicalType from, LogicalType to, boolean inferred) {
        ValueFit element = between(from, to, inferred);
        if (element == SAME || (element == NEVER && !inferred)) {
            return element;
        }
        ArrayData.ElementGetter getter =
                from.is(LogicalTypeRoot.NULL)
                        ? (array, position) -> null
                        : ArrayData.createElementGetter(from.copy(true));
        return value -> {
            ArrayData array = (ArrayData) value;
            Object[] fitted = new Object[array.size()];
            for (int i = 0; i < fitted.length; i++) {
                Object item = getter.getElementOrNull(array, i);
                if (item != null) {
                    fitted[i] = element.apply(item);
                }
            }
            return new GenericArrayData(fitted);
        };
    }

    private static ValueFit ofMaps(List<LogicalType> from, List<LogicalType> to, boolean inferred) {
        ValueFit keys = ofArrays(from.get(0), to.get(0), inferred);
        ValueFit values = ofArrays(from.get(1), to.get(1), inferred);
        if (keys == NEVER || values == NEVER) {
            return NEVER;
        } else if (keys == SAME && values == SAME) {
            return SAME;
        }
        ArrayData.ElementGetter key = ArrayData.createElementGetter(to.get(0).copy(true));
        ArrayData.ElementGetter item = ArrayData.createElementGetter(to.get(1).copy(true));
        return value -> {
            ArrayData keyArray = (ArrayData) keys.apply(((MapData) value).keyArray());
            ArrayData valueArray = (ArrayData) values.apply(((MapData) value).valueArray());
            Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
            for (int i = 0; i < keyArray.size(); i++) {
                entries.put(
                        key.getElementOrNull(keyArray, i), item.getElementOrNull(valueArray, i));
            }
            if (entries.size() < keyArray.size()) {
                throw new Misfit();
            }
            return new GenericMapData(entries);
        };
    }
}
