package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.BadRowException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.RowValues;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;

/** Evaluates {@code sink.delete-when} on a sink's input rows. It is not thread-safe. */
@Internal
public final class DeleteCondition {
    private final Location table;
    private final Expression expression;
    private final List<String> fields;
    private final Evaluator evaluator;
    private final RowValues values;

    /** Throws an {@link IllegalArgumentException} unless the text is a condition on such rows. */
    public DeleteCondition(Location table, String text, RowType rowType, ZoneId zone) {
        StructType schema = TypeMapping.toDelta(table, rowType);
        this.table = table;
        this.expression = Expressions.parse(text, schema);
        this.fields =
                Expressions.columns(expression).stream()
                        .map(column -> column.path().get(0))
                        .toList();
        this.evaluator = Evaluator.bindCondition(expression, schema, zone);
        this.values = new RowValues(table, new TableColumns(schema, List.of(), Map.of()), rowType);
    }

    /** Refuses a condition that cannot work, and returns the names of the fields that it reads. */
    public static List<String> check(TableOptions options, String text, RowType rowType) {
        try {
            return new DeleteCondition(options.table().location(), text, rowType, ZoneOffset.UTC)
                    .fields;
        } catch (IllegalArgumentException e) {
            throw options.invalid(
                            "'sink.delete-when' = '%s' cannot be used. %s", text, e.getMessage())
                    .remedy(
                            "Give a condition in Spark's SQL on the input's columns %s. For a flag that the table lacks, set the option on a temporary table LIKE it that adds the column. %s",
                            rowType.getFieldNames(), ChangeRules.IF_STORED);
        }
    }

    /** Refuses a row that lacks the value of a field which the condition reads. */
    public void checkKnown(List<String> unchanged) {
        for (String field : unchanged) {
            if (fields.stream().anyMatch(field::equalsIgnoreCase)) {
                throw TableError.of(
                                table,
                                "cannot evaluate 'sink.delete-when' (%s) for a change that leaves out the value of `%s`",
                                expression,
                                field)
                        .as(BadRowException.of(table, BadRowException.Reason.CONSTRAINT, field))
                        .remedy(
                                "Set REPLICA IDENTITY FULL on the source table, so that its changes carry every value");
            }
        }
    }

    /** A null result is no delete. */
    public boolean test(RowData row) {
        try {
            return evaluator.test(values.of(row));
        } catch (IllegalArgumentException e) {
            throw TableError.of(
                            table,
                            "cannot evaluate 'sink.delete-when' (%s) for a row. %s",
                            expression,
                            e.getMessage())
                    .as(BadRowException.of(table, BadRowException.Reason.CONSTRAINT, null))
                    .remedy("Correct or filter out such rows");
        }
    }
}
