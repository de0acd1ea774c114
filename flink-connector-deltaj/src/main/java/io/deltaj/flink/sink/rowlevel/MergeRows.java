package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.log.feature.Constraints;
import io.deltaj.log.feature.Rule;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Builds the rows that a MERGE inserts and updates. They have all columns, defaults and generated
 * values included, so that the rows of all clauses share their files, and the change feed gets the
 * same value of a default such as the current time.
 */
final class MergeRows implements WrittenRows {
    private final FileSettings files;
    private final StructType schema;
    private final RowType rowType;
    private final RowData.FieldGetter[] storedFields;
    private final RowData.FieldGetter[] inputFields;
    private final Constraints constraints;
    private final Set<String> defaulted = new HashSet<>();

    /** For each clause, what turns the stored row, or a row of nulls, into the new one. */
    private final List<List<Step>> clauses = new ArrayList<>();

    private interface Step {
        void apply(GenericRowData row, RowData input);
    }

    /** Throws if a clause cannot give a valid row. */
    MergeRows(ClausePlan plan, FileSettings files, ZoneId zone) {
        this.files = files;
        this.schema = files.metadata().schema();
        this.rowType = TypeMapping.toFlink(schema);
        this.storedFields = gettersOf(rowType);
        this.inputFields = gettersOf(plan.inputType());
        this.constraints = Constraints.of(files.root(), files.metadata());
        for (MergeClause clause : plan.clauses()) {
            StoreAssignment casts =
                    new StoreAssignment(files.root(), zone, plan.evolves(), clause.star());
            clauses.add(
                    clause.action().deletes()
                            ? List.of()
                            : stepsOf(clause, plan.inputType(), casts));
        }
        Constraints.checkTimeZone(
                files.root(),
                files.metadata(),
                zone,
                schema.names().stream().filter(name -> !defaulted.contains(name)).toList());
    }

    static RowData.FieldGetter[] gettersOf(RowType type) {
        return IntStream.range(0, type.getFieldCount())
                .mapToObj(i -> RowData.createFieldGetter(type.getTypeAt(i).copy(true), i))
                .toArray(RowData.FieldGetter[]::new);
    }

    /** Generated columns come last, because they read the other columns' new values. */
    private List<Step> stepsOf(MergeClause clause, RowType input, StoreAssignment casts) {
        List<Step> steps = new ArrayList<>();
        boolean[] given = new boolean[schema.size()];
        boolean[] reset = new boolean[schema.size()];
        for (MergeClause.Assignment assignment : clause.assignments()) {
            List<String> path = assignment.path();
            int column = schema.indexOf(path.get(0));
            if (schema.get(column).metadata().containsKey(FieldKeys.IDENTITY_START)) {
                throw TableError.in(
                                files.root(),
                                "MERGE cannot set `%s`, an identity column",
                                path.get(0))
                        .remedy("Leave it out");
            }
            if (assignment.field() == MergeClause.Assignment.DEFAULT && path.size() == 1) {
                reset[column] = true;
            } else {
                given[column] = true;
                steps.add(assign(schema, path, 0, assignment.field(), input, casts));
            }
        }
        List<Step> generated = new ArrayList<>();
        for (int i = 0; i < schema.size(); i++) {
            Optional<Rule> generator = constraints.generator(i);
            if (!given[i] && generator.isPresent()) {
                generated.add(compute(i, generator.get()));
            } else if (!given[i] && (reset[i] || clause.action() == MergeAction.INSERT)) {
                steps.add(useDefault(i));
            }
        }
        steps.addAll(generated);
        return steps;
    }

    /** Sets the field that the path names from this depth on. A null ROW on the way gets fields. */
    private Step assign(
            StructType struct,
            List<String> path,
            int depth,
            int field,
            RowType input,
            StoreAssignment casts) {
        int at = struct.indexOf(path.get(depth));
        if (depth < path.size() - 1) {
            StructType inner = (StructType) struct.get(at).type();
            RowData.FieldGetter[] getters = gettersOf(TypeMapping.toFlink(inner));
            Step rest = assign(inner, path, depth + 1, field, input, casts);
            return (row, values) -> {
                GenericRowData nested = copy((RowData) row.getField(at), getters);
                rest.apply(nested, values);
                row.setField(at, nested);
            };
        }
        if (field < 0) {
            return (row, values) -> row.setField(at, null);
        }
        StoreAssignment.Conversion cast =
                casts.to(path, struct.get(at).type(), input.getTypeAt(field));
        return (row, values) ->
                row.setField(
                        at,
                        cast.apply(inputFields[field].getFieldOrNull(values), row.getField(at)));
    }

    private Step useDefault(int column) {
        StructField field = schema.get(column);
        Optional<Rule> fallback = constraints.defaultValue(column);
        if (fallback.isEmpty() && !field.nullable()) {
            throw TableError.of(
                            files.root(),
                            "needs a value for its NOT NULL column `%s`, which has no default",
                            field.name())
                    .remedy("Give it one in the MERGE");
        }
        defaulted.add(field.name());
        return fallback.map(rule -> compute(column, rule))
                .orElse((row, values) -> row.setField(column, null));
    }

    private Step compute(int column, Rule rule) {
        return (row, values) ->
                row.setField(
                        column,
                        FlinkValues.toFlink(
                                rule.evaluate(i -> asStored(row, i)), rowType.getTypeAt(column)));
    }

    /** An empty partition value is read back as null. */
    private @Nullable Object asStored(GenericRowData row, int column) {
        Object value = FlinkValues.toDelta(row.getField(column), rowType.getTypeAt(column));
        boolean empty = "".equals(value) || (value instanceof byte[] bytes && bytes.length == 0);
        return empty && files.metadata().columns().isPartition(schema.get(column).name())
                ? null
                : value;
    }

    @Override
    public WritePlan writePlan() {
        return WritePlan.ofUpdatedRows(files, rowType, List.of());
    }

    RowData inserted(RowData input) {
        return complete(new GenericRowData(schema.size()), input);
    }

    @Override
    public RowData updated(RowData stored, RowData input) {
        return complete(copy(stored, storedFields), input);
    }

    private RowData complete(GenericRowData row, RowData input) {
        for (Step step : clauses.get(input.getInt(ClausePlan.CLAUSE))) {
            step.apply(row, input);
        }
        return row;
    }

    private static GenericRowData copy(@Nullable RowData from, RowData.FieldGetter[] getters) {
        GenericRowData row = new GenericRowData(getters.length);
        for (int i = 0; from != null && i < getters.length; i++) {
            row.setField(i, getters[i].getFieldOrNull(from));
        }
        return row;
    }
}
