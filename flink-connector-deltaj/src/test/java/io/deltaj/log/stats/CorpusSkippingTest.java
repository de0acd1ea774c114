package io.deltaj.log.stats;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.TypeRules;
import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Other writers' statistics, in the log and in footers, must not hide a file's extreme values. */
class CorpusSkippingTest {
    static List<Corpus.Read> tables() {
        return Corpus.reads("snapshot").stream().filter(read -> read.version() == null).toList();
    }

    @ParameterizedTest
    @MethodSource("tables")
    void theLeastAndGreatestValuesAndNullsAreFound(Corpus.Read read) {
        Table table = TestTables.open(read.table());
        Snapshot snapshot = table.snapshot();
        ReadPlan plan = table.readPlan();
        for (AddFile file : snapshot.getAllFiles()) {
            List<Evaluator.Row> rows = rows(table, plan, file);
            for (Column column : columns(List.of(), snapshot.getSchema())) {
                for (Expression condition : edges(column, snapshot.getSchema(), rows)) {
                    Evaluator truth = Evaluator.bind(condition, snapshot.getSchema());
                    assertThat(FileFilter.of(snapshot.getMetadata(), condition).mayMatch(file))
                            .as("%s in %s", condition, file)
                            .isTrue();
                    assertThat(
                                    rows(table, plan.withFilter(condition), file).stream()
                                            .filter(truth::test)
                                            .count())
                            .as("%s in the row groups of %s", condition, file.path())
                            .isEqualTo(rows.stream().filter(truth::test).count());
                }
            }
        }
    }

    private static List<Column> columns(List<String> parent, StructType struct) {
        List<Column> columns = new ArrayList<>();
        for (StructField field : struct.fields()) {
            List<String> path = FieldWalker.child(parent, field.name());
            if (field.type() instanceof StructType inner) {
                columns.addAll(columns(path, inner));
            } else if (TypeRules.isAtomic(field.type())) {
                columns.add(new Column(path));
            }
        }
        return columns;
    }

    private static List<Expression> edges(
            Column column, StructType schema, List<Evaluator.Row> rows) {
        Evaluator field = Evaluator.bind(column, schema);
        List<Object> values = rows.stream().map(field::evaluate).filter(Objects::nonNull).toList();
        List<Expression> edges = new ArrayList<>();
        values.stream()
                .min(Values::compare)
                .ifPresent(
                        min ->
                                edges.add(
                                        Expressions.lessThanOrEqual(
                                                column, Expressions.literal(min))));
        values.stream()
                .max(Values::compare)
                .ifPresent(
                        max ->
                                edges.add(
                                        Expressions.greaterThanOrEqual(
                                                column, Expressions.literal(max))));
        if (values.size() < rows.size()) {
            edges.add(Expressions.isNull(column));
        }
        return edges;
    }

    private static List<Evaluator.Row> rows(Table table, ReadPlan plan, AddFile file) {
        var type = plan.producedType();
        List<Evaluator.Row> rows = new ArrayList<>();
        for (RowData row : table.read(plan, FileSlice.of(file))) {
            rows.add(
                    i ->
                            FlinkValues.toDelta(
                                    RowData.createFieldGetter(type.getTypeAt(i).copy(true), i)
                                            .getFieldOrNull(row),
                                    type.getTypeAt(i)));
        }
        return rows;
    }
}
