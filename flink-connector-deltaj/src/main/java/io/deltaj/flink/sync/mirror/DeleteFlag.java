package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.upsert.merge.DeleteCondition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.FieldWalker;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Evaluates a job's {@code sink.delete-when} on the rows of one table. */
record DeleteFlag(DeleteCondition condition, RowFit fit) {
    /** The types that a column which was always null is tried with. */
    private static final List<LogicalType> GUESSES =
            List.of(VarCharType.STRING_TYPE, new BooleanType(), new BigIntType());

    /**
     * Returns null if no row of this input can be flagged.
     *
     * @param schema its {@linkplain SourceSchema#nullFields null fields} have no columns yet
     */
    static @Nullable DeleteFlag of(TableOptions options, TableInput input, SourceSchema schema) {
        String text = RuleOptions.given(options, DeltaOptions.SINK_DELETE_WHEN).orElse(null);
        if (text == null) {
            return null;
        }
        TableRef table = options.table();
        RowType columns = input.rowType();
        ZoneId zone = Objects.requireNonNullElse(input.zone(), ZoneId.systemDefault());
        List<String> absent = absentFrom(columns, text);
        // JSON has a row's null fields too, so a name that it lacks is misspelt.
        boolean known =
                Arrays.stream(new NameIndex(schema.nullFields()).of(absent))
                        .allMatch(at -> at >= 0);
        // A table without a key has no deletes, so it need not have their flag.
        if (!known && input.key().isEmpty()) {
            return null;
        }
        String problem = "It has no column " + absent + ".";
        for (LogicalType guess : known ? GUESSES : List.<LogicalType>of()) {
            List<RowField> fields = new ArrayList<>(columns.getFields());
            absent.forEach(name -> fields.add(new RowField(name, guess)));
            RowType all = new RowType(fields);
            try {
                return new DeleteFlag(
                        new DeleteCondition(table.location(), text, all, zone),
                        new RowFit(columns, all, false));
            } catch (IllegalArgumentException unsuitable) {
                problem = String.valueOf(unsuitable.getMessage());
            }
        }
        throw BadInput.of(
                        table,
                        Reason.SCHEMA,
                        "cannot have 'sink.delete-when' = '%s'. %s",
                        text,
                        problem)
                .remedy("%s", TableInput.ownRule(table, DeltaOptions.SINK_DELETE_WHEN));
    }

    private static List<String> absentFrom(RowType columns, String condition) {
        NameIndex present = new NameIndex(columns.getFieldNames());
        return Expressions.columns(Expressions.parse(condition)).stream()
                .map(column -> FieldWalker.fold(column.path().get(0)))
                .filter(name -> present.of(name) < 0)
                .distinct()
                .toList();
    }

    /** Takes a row of the table's input. */
    boolean isSetIn(RowData row) throws Misfit {
        return condition.test(fit.view(row));
    }
}
