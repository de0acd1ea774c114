package io.deltaj.flink.data.write;

import io.deltaj.common.BadRowException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Turns input rows into rows with all of the table's columns, in the table's order and types. A
 * column that the input lacks has its static partition value, or else null.
 */
@Internal
public final class TableRows {
    private final RowData.FieldGetter[] columns;
    private final List<String> lacking = new ArrayList<>();

    private final DeclaredNotNull notNull;
    private boolean passThrough;

    /** The plan need not be valid for writing, since the input may lack NOT NULL columns. */
    public TableRows(WritePlan plan) {
        StructType schema = plan.columns().schema();
        RowType given = plan.inputType();
        int[] positions = new NameIndex(given.getFieldNames()).of(schema.names());
        StaticPartition partition = new StaticPartition(plan);
        RowValues values = new RowValues(plan.root(), plan.columns(), given);
        this.notNull = new DeclaredNotNull(plan);
        this.columns = new RowData.FieldGetter[schema.size()];
        this.passThrough = given.getFieldCount() == schema.size();
        for (int i = 0; i < columns.length; i++) {
            StructField column = schema.get(i);
            LogicalType type = TypeMapping.toFlink(column.type(), true);
            boolean supplied = positions[i] >= 0 && !plan.omits(column.name());
            LogicalType source = supplied ? TypeMapping.plain(given.getTypeAt(positions[i])) : type;
            boolean same = isSame(source, type);
            passThrough &= supplied && same && positions[i] == i;
            if (!supplied) {
                Object value = FlinkValues.toFlink(partition.value(column), type);
                columns[i] = row -> value;
                if (!partition.fixes(column)) {
                    lacking.add(column.name());
                }
            } else if (same
                    || (type.is(LogicalTypeFamily.TIMESTAMP) && source.is(type.getTypeRoot()))) {
                columns[i] = RowData.createFieldGetter(source.copy(true), positions[i]);
            } else {
                columns[i] = converting(plan, values, i, type);
            }
        }
    }

    private static RowData.FieldGetter converting(
            WritePlan plan, RowValues values, int column, LogicalType type) {
        String name = plan.columns().schema().get(column).name();
        return row -> {
            try {
                return FlinkValues.toFlink(values.of(row).get(column), type);
            } catch (ArithmeticException | DateTimeException | IllegalArgumentException e) {
                throw TableError.cannot(
                                "write to",
                                plan.root(),
                                "column `%s` is %s, and a row's value does not fit it (%s)",
                                name,
                                type.asSummaryString(),
                                e.getMessage())
                        .as(BadRowException.of(plan.root(), BadRowException.Reason.RANGE, name))
                        .remedy("Correct or filter out such rows");
            }
        };
    }

    /** Whether values of one type can be read as the other, also in Flink's binary form. */
    private static boolean isSame(LogicalType declared, LogicalType stored) {
        LogicalType given = TypeMapping.plain(declared);
        if (stored.is(LogicalTypeFamily.CHARACTER_STRING)) {
            return given.is(LogicalTypeFamily.CHARACTER_STRING);
        } else if (stored.is(LogicalTypeFamily.BINARY_STRING)) {
            return given.is(LogicalTypeFamily.BINARY_STRING);
        } else if (stored.getChildren().isEmpty() || !given.is(stored.getTypeRoot())) {
            return given.copy(true).equals(stored.copy(true));
        }
        List<LogicalType> parts = stored.getChildren();
        return (!(stored instanceof RowType row)
                        || FieldWalker.foldPath(row.getFieldNames())
                                .equals(FieldWalker.foldPath(((RowType) given).getFieldNames())))
                && IntStream.range(0, parts.size())
                        .allMatch(i -> isSame(given.getChildren().get(i), parts.get(i)));
    }

    /** Returns the names of the columns that are null in every row. */
    public List<String> lacking() {
        return List.copyOf(lacking);
    }

    /** Refuses a whole input row with null where only the input's type says NOT NULL. */
    public void checkDeclared(RowData row) {
        notNull.check(row);
    }

    /** The result shares its values with the input, and may be the input itself. */
    public RowData convert(RowData row) {
        if (passThrough) {
            return row;
        }

        GenericRowData converted = new GenericRowData(row.getRowKind(), columns.length);
        for (int i = 0; i < columns.length; i++) {
            converted.setField(i, columns[i].getFieldOrNull(row));
        }
        return converted;
    }
}
