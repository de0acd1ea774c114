package io.deltaj.flink.sink;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.schema.FieldWalker;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DistinctType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;

import java.util.ArrayList;
import java.util.List;

/**
 * Works out the type by which a stream's rows must be read. A {@code RowData} does not know its own
 * type, and reading one at another position or precision gives wrong values without an error.
 */
final class StreamType {
    private final TableOptions options;

    private StreamType(TableOptions options) {
        this.options = options;
    }

    /**
     * Returns the sink's row type with the stream's order of fields and precision of timestamps.
     * Throws if the two differ in a way that changes values. A stream whose type information has no
     * fields, such as a generic one, is assumed to have the sink's type.
     */
    static RowType resolve(TableOptions options, RowType declared, TypeInformation<?> stream) {
        if (!(stream instanceof DataTypeQueryable typed)) {
            return declared;
        }
        LogicalType given = typed.getDataType().getLogicalType();
        return LogicalTypeChecks.isCompositeType(given)
                ? new StreamType(options).row("", declared, LogicalTypeUtils.toRowType(given))
                : declared;
    }

    /** Matches fields by name if both sides have the same names, and otherwise by position. */
    private RowType row(String path, RowType declared, RowType given) {
        List<String> names = folded(declared);
        List<String> givenNames = folded(given);
        if (names.size() != givenNames.size()) {
            throw mismatch(path, declared, given);
        }
        boolean byName = givenNames.containsAll(names) && names.containsAll(givenNames);
        List<RowField> fields = new ArrayList<>();
        for (int i = 0; i < givenNames.size(); i++) {
            int named = names.indexOf(givenNames.get(i));
            if (!byName && named >= 0 && named != i) {
                throw mismatch(path, declared, given);
            }
            RowField field = declared.getFields().get(byName ? named : i);
            String inner = path.isEmpty() ? field.getName() : path + "." + field.getName();
            fields.add(
                    new RowField(
                            field.getName(),
                            value(inner, field.getType(), given.getTypeAt(i)),
                            field.getDescription().orElse(null)));
        }
        return new RowType(declared.isNullable(), fields);
    }

    private LogicalType value(String path, LogicalType declared, LogicalType given) {
        if (given instanceof DistinctType distinct) {
            return value(path, declared, distinct.getSourceType());
        } else if (declared instanceof DistinctType distinct) {
            return value(path, distinct.getSourceType(), given);
        } else if (LogicalTypeChecks.isCompositeType(declared)
                && LogicalTypeChecks.isCompositeType(given)) {
            return row(
                    path, LogicalTypeUtils.toRowType(declared), LogicalTypeUtils.toRowType(given));
        } else if (declared instanceof ArrayType array && given instanceof ArrayType other) {
            return new ArrayType(
                    array.isNullable(),
                    value(path + ".element", array.getElementType(), other.getElementType()));
        } else if (declared instanceof MapType map && given instanceof MapType other) {
            return new MapType(
                    map.isNullable(),
                    value(path + ".key", map.getKeyType(), other.getKeyType()),
                    value(path + ".value", map.getValueType(), other.getValueType()));
        } else if (declared.is(LogicalTypeFamily.TIMESTAMP) && given.is(declared.getTypeRoot())) {
            return given.copy(declared.isNullable());
        } else if (hasSameRepresentation(declared, given)) {
            return declared;
        }
        throw mismatch(path, declared, given);
    }

    /** Lengths and NOT NULL do not change a value's form in memory, and the writer checks both. */
    private static boolean hasSameRepresentation(LogicalType declared, LogicalType given) {
        return declared.copy(true).equals(given.copy(true))
                || given.is(LogicalTypeRoot.NULL)
                || (declared.is(LogicalTypeFamily.CHARACTER_STRING)
                        && given.is(LogicalTypeFamily.CHARACTER_STRING))
                || (declared.is(LogicalTypeFamily.BINARY_STRING)
                        && given.is(LogicalTypeFamily.BINARY_STRING));
    }

    private IllegalArgumentException mismatch(
            String path, LogicalType declared, LogicalType given) {
        return options.invalid(
                        "%s %s in the stream, but %s in the sink's row type",
                        path.isEmpty() ? "a row is" : "`" + path + "` is",
                        given.asSummaryString(),
                        declared.asSummaryString())
                .remedy(
                        "Give DeltaSink.builder the stream's own type, with fields named as the table's columns");
    }

    private static List<String> folded(RowType type) {
        return type.getFieldNames().stream().map(FieldWalker::fold).toList();
    }
}
