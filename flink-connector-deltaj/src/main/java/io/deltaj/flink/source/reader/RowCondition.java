package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;

import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Predicate;

/**
 * Tests a condition on rows. The plan must read the condition's columns whole, with the table's
 * types.
 */
final class RowCondition implements Predicate<RowData> {
    private final Evaluator condition;
    private final int[] positions;
    private final LogicalType[] types;

    RowCondition(ReadPlan plan, Expression expression) {
        StructType schema = plan.metadata().schema();
        this.condition = Evaluator.bindCondition(expression, schema, ZoneOffset.UTC);
        this.positions = new int[schema.size()];
        this.types = new LogicalType[schema.size()];
        List<ReadColumn> columns = plan.columns();
        for (int i = 0; i < columns.size(); i++) {
            if (columns.get(i) instanceof ReadColumn.Data column && column.path().size() == 1) {
                int index = schema.indexOf(column.path().get(0));
                StructField field = schema.get(index);
                if (column.type().equals(TypeMapping.toFlink(field.type(), field.nullable()))) {
                    positions[index] = i;
                    types[index] = column.type();
                }
            }
        }
    }

    @Override
    public boolean test(RowData row) {
        return condition.test(field -> FlinkValues.toDelta(row, positions[field], types[field]));
    }
}
