package io.deltaj.flink.sink.rowlevel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructField;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.RowText;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.Shared;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Plays Flink's part: finds the rows and their positions, and hands them to the sink's stages. */
class RowLevelModeTest {
    private static final String COLUMNS = "id INT, n INT, city STRING";

    @TempDir Path folder;
    private Table table;

    @AfterEach
    void awaitMaintenance() {
        if (table != null) {
            table.log().awaitMaintenance();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void tableFeedAndRowIdsFollowAPlainMap(boolean vectors) throws Exception {
        Map<Integer, Row> model = new HashMap<>();
        IntStream.range(0, 3000).forEach(id -> model.put(id, Row.of(id, 0, "c" + id % 3)));
        table =
                TestTables.create(
                        folder,
                        COLUMNS,
                        Map.of(
                                "delta.enableDeletionVectors", String.valueOf(vectors),
                                "delta.enableChangeDataFeed", "true",
                                "delta.enableRowTracking", "true",
                                "delta.columnMapping.mode", "id"),
                        "city");
        table.append(List.copyOf(model.values()));
        Map<Object, Row> tracking = tracking();
        Random random = new Random(5);

        for (int round = 1; round <= 6; round++) {
            int modulus = 2 + random.nextInt(9);
            int rest = random.nextInt(modulus);
            IntPredicate matches = id -> id % modulus == rest;
            Row values = round % 3 == 0 ? null : Row.of(round, "c" + random.nextInt(4));
            List<String> feed = new ArrayList<>();
            for (int id : model.keySet().stream().filter(matches::test).toList()) {
                Row old = model.remove(id);
                Object rowId = tracking.remove(id).getField(0);
                feed.add(Row.join(old, Row.of(values == null ? "delete" : "update_preimage")) + "");
                if (values != null) {
                    model.put(id, Row.join(Row.of(id), values));
                    tracking.put(id, Row.of(rowId, table.snapshot().getVersion() + 1));
                    feed.add(Row.join(model.get(id), Row.of("update_postimage")).toString());
                }
            }

            run(values == null ? delete(matches) : update("n INT, city STRING", matches, values));

            assertThat(sorted(table.rows())).isEqualTo(sorted(List.copyOf(model.values())));
            assertThat(lastFeed()).isEqualTo(sorted(feed));
            assertThat(tracking()).isEqualTo(tracking);
            assertThat(lastCommit().textMap("tags")).containsValue("true");
        }
        assertThat(table.files().stream().anyMatch(file -> file.deletionVector() != null))
                .isEqualTo(vectors);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cdf",
                "column-mapping",
                "constraints",
                "defaults",
                "dv-cdf",
                "generated-partition",
                "identity",
                "modern",
                "nested-evolution",
                "partition-strings",
                "partition-types",
                "type-widening"
            })
    void sparkTableLosesExactlyTheNamedRows(String name) throws Exception {
        Path source = Shared.path("corpus/spark/" + name + "/table");
        table = TestTables.open(Shared.copy(source, folder.resolve("a b%20")));
        RowType type = table.rowType();
        ReadPlan scan =
                table.readPlan()
                        .withMetadataColumns(
                                List.of(MetadataColumn.FILE_PATH, MetadataColumn.ROW_INDEX));
        List<RowData> rows = table.read(scan, table.files());
        int[] position = {type.getFieldCount(), type.getFieldCount() + 1};
        List<RowData> deleted = new ArrayList<>();
        List<String> kept = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            if (i % 3 == 0) {
                deleted.add(ProjectedRowData.from(position).replaceRow(rows.get(i)));
            } else {
                kept.add(RowText.of(rows.get(i), type));
            }
        }

        run(new Statement(sink(new RowType(List.of()), Expressions.alwaysTrue()), deleted));

        assertThat(table.lines()).isNotEmpty().isEqualTo(sorted(kept));
    }

    @Test
    void onlyFilesWithMatchingRowsChangeAndAnEmptiedOneGoes() throws Exception {
        create(TestTables.DELETION_VECTORS);

        run(delete(id -> id == 1 || id == 3));

        assertThat(table.rows()).containsExactlyInAnyOrder(row(2, "Oslo"), row(4, "Lima"));
        assertThat(lastCommit().operationMetrics())
                .containsEntry("numDeletedRows", "2")
                .containsEntry("numRemovedFiles", "1")
                .containsEntry("numDeletionVectorsAdded", "1")
                .containsEntry("numAddedFiles", "0");
        assertThat(table.files())
                .filteredOn(file -> file.deletionVector() != null)
                .singleElement()
                .satisfies(file -> assertThat(file.stats()).contains("\"tightBounds\":false"));
    }

    @Test
    void fileWithoutStatisticsGetsTheRowCountThatItsVectorNeeds() throws Exception {
        table = TestTables.create(folder, COLUMNS, TestTables.DELETION_VECTORS);
        AddFile file = table.write(List.of(row(1, "Oslo"), row(2, "Oslo"))).get(0);
        table.commit("WRITE", List.of(file.withStats(null)));

        run(delete(id -> id == 1));

        assertThat(table.files().get(0).stats()).contains("\"numRecords\":2");
        assertThat(table.rows()).containsExactly(row(2, "Oslo"));
    }

    @Test
    void rewriteAfterVectorsWereTurnedOffRevivesNoRow() throws Exception {
        table = TestTables.create(folder, COLUMNS, TestTables.DELETION_VECTORS);
        table.append(row(1, "Oslo"), row(2, "Oslo"), row(3, "Oslo"));
        table.delete(row -> row.getField(0).equals(1));
        table.alter(metadata -> metadata.withConfiguration(Map.of()));

        run(delete(id -> id == 2));

        assertThat(table.rows()).containsExactly(row(3, "Oslo"));
        assertThat(table.files().get(0).deletionVector()).isNull();
        assertThat(lastCommit().operationMetrics()).containsEntry("numCopiedRows", "1");
    }

    @Test
    void deleteNeedsNoConstraintToBeEvaluated() throws Exception {
        create(
                Map.of(
                        "delta.enableChangeDataFeed",
                        "true",
                        "delta.feature.checkConstraints",
                        "supported"));
        var constrained =
                table.snapshot()
                        .getMetadata()
                        .withProperty("delta.constraints.c", "xxhash64(id) <> 0");
        new RawLog(folder)
                .write(
                        "%020d.json".formatted(table.snapshot().getVersion() + 1),
                        Stream.of(constrained));

        run(delete(id -> id == 1));

        assertThat(table.rows()).hasSize(3);
        assertThat(lastFeed()).containsExactly("+I[1, 0, Oslo, delete]");
    }

    @Test
    void statementWithoutMatchesMakesNoVersion() throws Exception {
        create(Map.of());

        run(delete(id -> false));

        assertThat(table.snapshot().getVersion()).isEqualTo(1);
    }

    @Test
    void updateRecomputesGeneratedColumnsAndChecksConstraints() throws Exception {
        StructField twice =
                Schemas.of("twice INT")
                        .get(0)
                        .withMetadata(FieldKeys.GENERATION_EXPRESSION, "n * 2");
        table =
                TestTables.create(
                        folder,
                        Schemas.of("id INT, n INT").add(twice),
                        Map.of(
                                "delta.constraints.small",
                                "n < 10",
                                "delta.enableChangeDataFeed",
                                "true"),
                        "twice");
        table.append(Row.of(1, 1, 2));

        run(update("n INT", id -> true, Row.of(4)));

        assertThat(lastFeed()).contains("+I[1, 4, 8, update_postimage]");
        assertThatThrownBy(() -> run(update("n INT", id -> true, Row.of(10))))
                .hasStackTraceContaining("small");
        assertThatThrownBy(() -> run(update("twice INT", id -> true, Row.of(3))))
                .hasStackTraceContaining("twice");
        assertThat(table.rows()).containsExactly(Row.of(1, 4, 8));
    }

    @Test
    void changesToOtherFilesDoNotConflict() throws Exception {
        create(TestTables.DELETION_VECTORS);
        Statement statement = delete(id -> id == 1);
        table.append(row(1, "Bern"));
        table.delete(row -> row.getField(0).equals(3));

        run(statement);

        assertThat(table.rows())
                .containsExactlyInAnyOrder(row(1, "Bern"), row(2, "Oslo"), row(4, "Lima"));
    }

    @Test
    void upsertsOfOtherRowsOfTheSameFileAreKept() throws Exception {
        create(
                Map.of(
                        "delta.enableDeletionVectors", "true",
                        "delta.enableChangeDataFeed", "true",
                        "delta.enableRowTracking", "true"));
        table.append(IntStream.range(10, 16).mapToObj(id -> row(id, "Bern")).toList());
        table.delete(row -> row.getField(0).equals(15));
        Object rowId = tracking().get(10).getField(0);
        Statement update = update("n INT", id -> id == 10, Row.of(7));
        Statement delete = delete(id -> id == 11 || id == 1);

        upsert(Row.of(12, 1, "Bern"), Row.of(2, 1, "Oslo"));
        run(update);
        assertThat(lastFeed())
                .containsExactly(
                        "+I[10, 0, Bern, update_preimage]", "+I[10, 7, Bern, update_postimage]");
        upsert(Row.of(13, 1, "Bern"));
        run(delete);

        assertThat(lastFeed()).containsExactly("+I[1, 0, Oslo, delete]", "+I[11, 0, Bern, delete]");
        assertThat(lastCommit().operationMetrics())
                .containsEntry("numDeletedRows", "2")
                .containsEntry("numRemovedFiles", "1");
        assertThat(table.rows())
                .containsExactlyInAnyOrder(
                        Row.of(2, 1, "Oslo"),
                        row(3, "Rome"),
                        row(4, "Lima"),
                        Row.of(10, 7, "Bern"),
                        Row.of(12, 1, "Bern"),
                        Row.of(13, 1, "Bern"),
                        row(14, "Bern"));
        assertThat(tracking().get(10).getField(0)).isEqualTo(rowId);
    }

    @Test
    void matchedRowThatWasReplacedOrRewrittenIsAConflict() {
        create(TestTables.DELETION_VECTORS);
        table.append(row(1, "Bern"), row(5, "Bern"), row(6, "Bern"));
        table.delete(row -> row.getField(0).equals(6));
        AddFile bern =
                table.files().stream()
                        .filter(file -> file.deletionVector() != null)
                        .findFirst()
                        .orElseThrow();

        // As RESTORE does it.
        assertConflict(
                "city=Bern",
                t ->
                        t.commit(
                                "RESTORE",
                                List.of(bern.remove(0, true), bern.withDeletionVector(null))));
        assertConflict(
                "city=Bern",
                t -> {
                    AddFile copy =
                            t.write(List.of(row(1, "Bern"), row(5, "Bern"), row(6, "Bern"))).get(0);
                    return t.commit(
                            "MERGE", List.of(bern.withDeletionVector(null).remove(0, true), copy));
                });
        assertConflict("Nothing was changed", t -> t.delete(row -> row.getField(0).equals(1)));
    }

    @Test
    void otherRowsOfAFileThatIsCopiedAreAConflict() {
        create(Map.of("delta.feature.deletionVectors", "supported"));

        assertConflict("city=Oslo", t -> t.delete(row -> row.getField(0).equals(2)));
    }

    @Test
    void changedMetadataIsAConflictAndSoIsAnyChangeIfSerializable() throws Exception {
        create(TestTables.DELETION_VECTORS);

        assertConflict(
                "changed the schema",
                t -> t.alter(m -> m.withProperty("delta.isolationLevel", "Serializable")));
        assertConflict("city=Bern", t -> t.append(row(9, "Bern")));
        assertConflict("city=Oslo", t -> t.delete(row -> row.getField(0).equals(2)));
    }

    @Test
    void rowsFromALaterVersionAreAConflict() {
        create(Map.of());
        DeltaSink early = delete(id -> false).sink();
        table.append(row(9, "Bern"));

        assertThatThrownBy(() -> run(new Statement(early, delete(id -> id == 9).rows())))
                .hasStackTraceContaining("a concurrent writer changed");
    }

    private void assertConflict(String cause, Function<Table, Long> concurrent) {
        Statement statement = update("n INT", id -> id == 1, Row.of(7));
        long version = concurrent.apply(table);

        assertThatThrownBy(() -> run(statement))
                .hasStackTraceContaining("Conflict on table " + folder)
                .hasStackTraceContaining(cause);
        assertThat(table.snapshot().getVersion()).isEqualTo(version);
    }

    private record Statement(DeltaSink sink, List<RowData> rows) {}

    private Statement delete(IntPredicate matches) {
        return update("", matches, Row.of());
    }

    private Statement update(String columns, IntPredicate matches, Row values) {
        ReadPlan scan =
                ReadPlan.of(
                                table.log().root(),
                                table.snapshot().getMetadata(),
                                TestTables.rowType("id INT"))
                        .withMetadataColumns(
                                List.of(MetadataColumn.FILE_PATH, MetadataColumn.ROW_INDEX));
        List<Row> input = new ArrayList<>();
        List<Expression> ids = new ArrayList<>(List.of(Expressions.literal(-1)));
        for (Row row : table.rows(scan)) {
            if (matches.test(row.<Integer>getFieldAs(0))) {
                ids.add(Expressions.literal(row.getField(0)));
                input.add(Row.join(values, Row.project(row, new int[] {1, 2})));
            }
        }
        Collections.shuffle(input, new Random(1));
        String prefix = columns.isEmpty() ? "" : columns + ", ";
        RowType inputType = TestTables.rowType(prefix + "f STRING, r BIGINT");
        RowType assigned = new RowType(inputType.getFields().subList(0, values.getArity()));
        return new Statement(
                sink(assigned, Expressions.in(Expressions.column("id"), ids)),
                TestTables.toInternal(inputType, input));
    }

    private DeltaSink sink(RowType assigned, Expression condition) {
        TableOptions options = TableOptions.of(Map.of("path", table.path()));
        return DeltaSink.builder(table.path(), table.rowType())
                // So small that a large update is written in several passes.
                .option("sink.buffer-size", "256 kb")
                .writeMode(RowLevelMode.of(options, table.snapshot(), assigned, condition))
                .build();
    }

    private static void run(Statement statement) throws Exception {
        try (SinkHarness job = SinkHarness.batch(statement.sink())) {
            job.start(2).write(statement.rows().toArray(RowData[]::new)).endInput();
        }
    }

    private void upsert(Row... rows) throws Exception {
        DeltaSink sink =
                DeltaSink.builder(table.path(), table.rowType())
                        .primaryKey("id")
                        .autoCompact(false)
                        .build();
        run(new Statement(sink, TestTables.toInternal(table.rowType(), List.of(rows))));
    }

    private void create(Map<String, String> properties) {
        table = TestTables.create(folder, COLUMNS, properties, "city");
        table.append(row(1, "Oslo"), row(2, "Oslo"), row(3, "Rome"), row(4, "Lima"));
    }

    private static Row row(int id, String city) {
        return Row.of(id, 0, city);
    }

    /** Returns each row's row id and commit version, by its id. */
    private Map<Object, Row> tracking() {
        ReadPlan plan =
                table.readPlan()
                        .withMetadataColumns(
                                List.of(MetadataColumn.ROW_ID, MetadataColumn.ROW_COMMIT_VERSION));
        Map<Object, Row> byId = new HashMap<>();
        table.rows(plan).forEach(r -> byId.put(r.getField(0), Row.project(r, new int[] {3, 4})));
        return byId;
    }

    private List<String> lastFeed() {
        ReadPlan plan = table.readPlan().withMetadataColumns(List.of(MetadataColumn.CHANGE_TYPE));
        List<RowData> rows = new ArrayList<>();
        long version = table.snapshot().getVersion();
        for (Action action : table.log().readCommit(version).orElseThrow().getActions()) {
            if (action instanceof AddCdcFile file) {
                rows.addAll(table.read(plan, FileSlice.of(file)));
            }
        }
        return sorted(TestTables.toExternal(plan.producedType(), rows));
    }

    private CommitInfo lastCommit() {
        return table.log().getCommitInfoAt(table.snapshot().getVersion());
    }

    private static List<String> sorted(List<?> rows) {
        return rows.stream().map(String::valueOf).sorted().toList();
    }
}
