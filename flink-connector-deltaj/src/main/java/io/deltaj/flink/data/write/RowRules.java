package io.deltaj.flink.data.write;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.feature.Constraints;
import io.deltaj.log.feature.Rule;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Fills in the columns that a row lacks, and enforces the table's constraints and generated
 * columns. If there is nothing to fill in or enforce, the row passes through unchanged.
 */
final class RowRules {
    private final List<RowField> fields = new ArrayList<>();
    private final List<Function<Evaluator.Row, @Nullable Object>> computations = new ArrayList<>();
    private final List<Rule> checks = new ArrayList<>();
    private final Location table;
    private final RowType rowType;
    private final ProjectedRowData given;
    private final GenericRowData computed;
    private final RowData completed;
    private final InputValues values;
    private final boolean passThrough;

    RowRules(WritePlan plan, StaticPartition partition, boolean enforce) {
        this.table = plan.root();
        List<RowField> input = plan.inputType().getFields();
        int[] kept =
                IntStream.range(0, input.size())
                        .filter(i -> !plan.omits(input.get(i).getName()))
                        .toArray();
        IntStream.of(kept).forEach(i -> fields.add(input.get(i)));
        if (enforce || fields.size() < plan.columns().schema().size()) {
            complete(plan, partition);
        }
        if (!enforce) {
            checks.clear();
        }
        // Making a row type takes time quadratic in its width.
        this.rowType = fields.equals(input) ? plan.inputType() : new RowType(false, fields);
        this.given = ProjectedRowData.from(kept);
        this.computed = new GenericRowData(computations.size());
        this.completed = new JoinedRowData(given, computed);
        this.values = new InputValues(plan.root(), plan.columns(), rowType, completed);
        this.passThrough =
                kept.length == input.size() && computations.isEmpty() && checks.isEmpty();
    }

    /** Generated columns come last, because they may read defaults and static values. */
    private void complete(WritePlan plan, StaticPartition partition) {
        StructType schema = plan.columns().schema();
        Constraints constraints = Constraints.of(plan.root(), plan.metadata());
        NameIndex supplied = new NameIndex(fields.stream().map(RowField::getName).toList());
        List<Integer> generated = new ArrayList<>();
        checks.addAll(constraints.checks());
        for (int i = 0; i < schema.size(); i++) {
            StructField column = schema.get(i);
            if (supplied.of(column.name()) >= 0) {
                constraints.generatedCheck(i).ifPresent(checks::add);
            } else if (partition.fixes(column)) {
                Object value = partition.value(column);
                compute(column, row -> value);
                constraints.generatedCheck(i).ifPresent(checks::add);
            } else if (constraints.generator(i).isPresent()) {
                generated.add(i);
            } else {
                Optional<Rule> fallback = constraints.defaultValue(i);
                fallback.ifPresent(rule -> compute(column, rule::evaluate));
            }
        }
        for (int i : generated) {
            compute(schema.get(i), constraints.generator(i).orElseThrow()::evaluate);
        }
    }

    private void compute(StructField column, Function<Evaluator.Row, @Nullable Object> value) {
        RowField field = new RowField(column.name(), TypeMapping.toFlink(column.type(), true));
        fields.add(field);
        computations.add(
                row -> {
                    Object result = value.apply(row);
                    try {
                        return FlinkValues.toFlink(result, field.getType());
                    } catch (ArithmeticException | IllegalArgumentException e) {
                        throw TableError.cannot(
                                        "write to",
                                        table,
                                        "column `%s` is %s, and the value %s that was computed for a row does not fit it",
                                        column.name(),
                                        column.type(),
                                        result)
                                .as(BadRowException.of(table, Reason.RANGE, column.name()))
                                .remedy("Correct or filter out such rows");
                    }
                });
    }

    /** Returns the type of what {@link #apply} returns. */
    RowType rowType() {
        return rowType;
    }

    /** Returns the completed row, which is valid until the next call. */
    RowData apply(RowData row) {
        if (passThrough) {
            return row;
        }
        given.replaceRow(row);
        for (int i = 0; i < computations.size(); i++) {
            computed.setField(i, computations.get(i).apply(values));
        }
        for (Rule check : checks) {
            check.enforce(values);
        }
        return completed;
    }
}
