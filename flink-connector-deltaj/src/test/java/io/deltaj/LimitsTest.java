package io.deltaj;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.type.Types;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.Offset;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Operation;
import io.deltaj.log.RawLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.SchemaChanges.Position;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.txn.AlterTable;
import io.deltaj.storage.Location;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** What is at a limit works, and what is past one is refused before the table changes. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LimitsTest {
    private static final List<UnaryOperator<DataType>> WRAPPERS =
            List.of(
                    type -> StructType.of().add("f", type),
                    type -> new ArrayType(type, true),
                    type -> new MapType(PrimitiveType.STRING, type, true));

    @TempDir Path root;

    private static StructType nested(int levels, UnaryOperator<DataType> wrapper) {
        DataType type = PrimitiveType.INTEGER;
        for (int level = 1; level < levels; level++) {
            type = wrapper.apply(type);
        }
        return StructType.of().add("deep", type);
    }

    @Test
    void theDeepestSchemaIsWrittenCheckpointedAndRead() throws IOException {
        Row row = Row.of(7);
        for (int level = 1; level < SchemaJson.MAX_DEPTH; level++) {
            row = Row.of(row);
        }
        StructType schema = nested(SchemaJson.MAX_DEPTH, WRAPPERS.get(0));
        TestTables.create(root, schema, Map.of("delta.checkpoint.writeStatsAsStruct", "true"))
                .append(row);
        new RawLog(root).checkpoint().delete(0, 0);

        assertThat(TestTables.open(root).rows()).containsExactly(row);
    }

    @Test
    void aDeeperSchemaIsRefusedByEveryWayIn() {
        Table table = TestTables.create(root, "id INT");
        for (UnaryOperator<DataType> wrapper : WRAPPERS) {
            StructType deepest = nested(SchemaJson.MAX_DEPTH, wrapper);
            assertThat(NewTable.metadata(table.path(), deepest, List.of(), Map.of()).schema())
                    .isEqualTo(deepest);
            for (int levels : new int[] {SchemaJson.MAX_DEPTH + 1, 50_000}) {
                StructType schema = nested(levels, wrapper);
                StructField column = schema.get(0);
                assertRefused(
                        () -> NewTable.metadata(table.path(), schema, List.of(), Map.of()),
                        "`deep`",
                        "100 levels");
                assertRefused(
                        () ->
                                new AlterTable(table.log())
                                        .addColumn(List.of(), column, Position.LAST)
                                        .commit(),
                        "100 levels");
                assertThatThrownBy(() -> table.alter(old -> old.withSchema(schema)))
                        .hasMessageContaining("100 levels");
            }
        }
        LogicalType declared = new IntType();
        for (int level = 0; level < 50_000; level++) {
            declared = new org.apache.flink.table.types.logical.ArrayType(declared);
        }
        RowType row = RowType.of(declared);
        assertRefused(() -> Types.toDelta(Location.of(root), row), "`f0`", "100 levels");
        assertThat(table.snapshot().getVersion()).isZero();
    }

    @Test
    void aDeeperSchemaOfAnotherWriterIsRefused() {
        String deepest = SchemaJson.toJson(nested(SchemaJson.MAX_DEPTH, WRAPPERS.get(1)));
        String array = "{\"type\":\"array\",\"containsNull\":true,\"elementType\":";
        RawLog log = new RawLog(root).create();
        for (int more : new int[] {1, 50_000}) {
            String schema =
                    deepest.replace(
                            "\"integer\"", array.repeat(more) + "\"integer\"" + "}".repeat(more));
            log.commit(
                    Protocol.of(1, 2),
                    new Metadata(
                            "id",
                            null,
                            null,
                            Metadata.Format.PARQUET,
                            schema,
                            List.of(),
                            Map.of(),
                            null));
            assertRefused(() -> log.open().update().getSchema(), "limit");
        }
    }

    @Test
    void aCommitThatCouldNotBeReadAgainIsNotWritten() {
        Table table = TestTables.create(root, "id INT");
        // Three bytes each: the limit is one of bytes.
        String huge = "€".repeat(Json.MAX_LINE_LENGTH / 3 + 1);
        String longKey = "k".repeat(Json.MAX_NAME_LENGTH + 100);
        List<Action> longStats = List.of(RawLog.add("a").withStats(huge));
        List<Action> longTag = List.of(RawLog.add("a").withTags(Map.of(longKey, "v")));
        Operation longParameter = Operation.of("WRITE").withParameter(longKey, "v");

        assertRefused(() -> table.commit("WRITE", longStats), "'add'", "64 MB");
        assertRefused(() -> table.commit("WRITE", longTag), "'add'", "limit");
        assertRefused(
                () -> table.log().startTransaction().commit(List.of(), longParameter),
                "'commitInfo'",
                "limit");
        assertRefused(() -> table.alter(old -> old.withDescription(huge)), "definition", "64 MB");
        assertThat(TestTables.open(root).snapshot().getVersion()).isZero();
    }

    @Test
    void theLongestNamePartitionsByTheLongestValue() {
        String name = "€".repeat(10_000);
        String value = "\1".repeat(100_000);
        StructType schema = StructType.of().add("id", PrimitiveType.INTEGER);
        Table table =
                TestTables.create(root, schema.add(name, PrimitiveType.STRING), Map.of(), name);
        table.append(Row.of(1, value));

        assertThat(TestTables.open(root).rows()).containsExactly(Row.of(1, value));
        assertRefused(() -> table.write(List.of(Row.of(2, value + 'x'))), "limit of 100000");
        assertRefused(
                () ->
                        table.alter(
                                old ->
                                        old.withSchema(
                                                old.schema().add(name + 'x', PrimitiveType.LONG))),
                "limit of 10000");
    }

    @Test
    void optionsAndPropertiesHaveTheSameLimits() {
        Table table = TestTables.create(root, "id INT");
        String key = "deltaj." + "k".repeat(4096 - 7);
        String value = "v".repeat(1_000_000);
        table.alter(old -> old.withProperty(key, value));
        assertThat(TableOptions.of(Map.of("path", table.path(), key, value)).tableProperties())
                .isEqualTo(TestTables.open(root).snapshot().getMetadata().configuration());

        Map.of(key + 'k', "v", key, value + 'v')
                .forEach(
                        (k, v) -> {
                            assertRefused(
                                    () -> table.alter(old -> old.withProperty(k, v)), "too long");
                            assertRefused(
                                    () -> TableOptions.of(Map.of("path", table.path(), k, v)),
                                    "too long");
                        });
    }

    @Test
    void anOffsetThatCouldNotBeReadAgainIsNotStored() {
        Table table = TestTables.create(root, "id INT");
        ConsumerStore store = new ConsumerStore(table.log().storage(), table.log().root());
        Offset first = new Offset("t", Cursor.commit(1));
        String path = "p".repeat(Offset.MAX_LENGTH);
        Offset second =
                new Offset(
                        "t",
                        Cursor.commit(2).at(FilePosition.startOf(FilePosition.Part.ROWS, 0, path)));
        store.write("c", first);

        assertRefused(() -> store.write("c", second), "'c'", "limit");
        assertThat(store.read("c").orElseThrow().offset()).isEqualTo(first);
        assertThatThrownBy(() -> Offset.fromJson(second.toJson())).hasMessageContaining("65536");
    }

    @Test
    void anExpressionThatWouldNotEndOrFitIsAnError() {
        assertThat(evaluate("s RLIKE '^[ab]*c$'", "ab".repeat(500_000) + 'c')).isEqualTo(true);
        assertThat(evaluate("replace(s, 'aa', 'aaa')", "aaaaa")).isEqualTo("aaaaaaa");

        assertThatThrownBy(() -> evaluate("s RLIKE '^(a|b)*c$'", "ab".repeat(500_000)))
                .hasMessageContaining("repeats a group too often");
        assertThatThrownBy(() -> evaluate("s RLIKE '^(.*,){20}x'", "a,".repeat(100)))
                .hasMessageContaining("backtracks past the limit");
        assertThatThrownBy(() -> evaluate("replace(s, 'a', s)", "a".repeat(100_000)))
                .hasMessageContaining("over 16777216 characters");
    }

    private static Object evaluate(String expression, String text) {
        StructType schema = StructType.of().add("s", PrimitiveType.STRING);
        return Evaluator.bind(Expressions.parse(expression), schema).evaluate(field -> text);
    }

    private void assertRefused(ThrowingCallable action, String... words) {
        assertThatThrownBy(action)
                .isInstanceOfAny(DeltaException.class, IllegalArgumentException.class)
                .hasMessageContaining(root.toString())
                .hasMessageContainingAll(words)
                .message()
                .hasSizeLessThan(1000);
    }
}
