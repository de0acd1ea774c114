package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.offset.StoredOffset;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.AlterTable;
import io.deltaj.log.Operation;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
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
import io.deltaj.parquet.Compression;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.parquet.read.ParquetReader;
import io.deltaj.parquet.read.ReadOptions;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.write.ParquetWriter;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.DocExamples;
import io.deltaj.testing.RawLog;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Input at a limit of the page works, and input beyond it is refused before the table changes. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LimitsPageTest {
    /** The page's table of limits: what is limited, and the figure with its unit. */
    private static final Map<String, String> PAGE = limitsOnThePage();

    private static final int MAX_LEVELS = limit("Nesting of structs, arrays and maps");
    private static final List<UnaryOperator<DataType>> WRAPPERS =
            List.of(
                    type -> StructType.of().add("f", type),
                    type -> new ArrayType(type, true),
                    type -> new MapType(PrimitiveType.STRING, type, true));

    private static final Storage STORAGE = Storage.of(Map.of());

    @TempDir Path root;

    /** Uses an input of the given size. */
    private interface Attempt {
        void run(int size) throws Exception;
    }

    /**
     * How to reach one limit.
     *
     * @param refusal part of the error for input beyond the limit
     */
    private record Probe(String unit, String refusal, Attempt attempt) {}

    private static Map<String, String> limitsOnThePage() {
        Map<String, String> limits = new LinkedHashMap<>();
        DocExamples.page("reference/limits.md")
                .text()
                .lines()
                .map(line -> line.split(" ?\\| "))
                .filter(cells -> cells.length > 2 && cells[2].matches("\\d.*"))
                .forEach(cells -> limits.put(cells[1], cells[2]));
        return limits;
    }

    static Set<String> limitNames() {
        return PAGE.keySet();
    }

    private static int limit(String name) {
        String[] figure = PAGE.get(name).replace(",", "").split(" ");
        return Integer.parseInt(figure[0]) << (figure[1].equals("MB") ? 20 : 0);
    }

    @ParameterizedTest
    @MethodSource("limitNames")
    void inputAtTheLimitPassesAndInputBeyondItIsRefused(String name) throws Exception {
        Probe probe = probes().get(name);
        int limit = limit(name);
        // The steps of a match can only be estimated. Every other limit is met exactly.
        int margin = probe.unit().equals("steps") ? limit / 20 : 0;

        assertThat(PAGE.get(name)).endsWith(" " + probe.unit());
        probe.attempt().run(limit - margin);
        assertThatThrownBy(() -> probe.attempt().run(limit + margin + 1))
                .hasMessageContaining(probe.refusal());
    }

    @Test
    void thePageListsEveryLimit() {
        assertThat(limitNames()).containsExactlyElementsOf(probes().keySet());
    }

    private Map<String, Probe> probes() {
        Map<String, Probe> probes = new LinkedHashMap<>();
        probes.put(
                "Nesting of structs, arrays and maps",
                new Probe(
                        "levels",
                        "levels",
                        n -> alter(old -> old.withSchema(nested(n, WRAPPERS.get(1))))));
        probes.put(
                "Column name",
                new Probe(
                        "characters",
                        "limit",
                        n ->
                                alter(
                                        old ->
                                                old.withSchema(
                                                        old.schema()
                                                                .add(
                                                                        "c".repeat(n),
                                                                        PrimitiveType.LONG)))));
        probes.put(
                "Partition value",
                new Probe(
                        "characters",
                        "limit",
                        n ->
                                TestTables.create(folder(), "id INT, p STRING", "p")
                                        .append(Row.of(1, "p".repeat(n)))));
        probes.put(
                "Key of an option or table property",
                new Probe(
                        "characters",
                        "too long",
                        n -> alter(old -> old.withProperty("k".repeat(n), "v"))));
        probes.put(
                "Value of an option or table property",
                new Probe(
                        "characters",
                        "too long",
                        n -> alter(old -> old.withProperty("k", "v".repeat(n)))));
        probes.put("Line of the log", new Probe("MB", "limit", this::commitLine));
        probes.put(
                "Key in JSON",
                new Probe("bytes", "limit", n -> commitAndRead(tagged("k".repeat(n), "v"))));
        probes.put(
                "Nesting of JSON",
                new Probe("levels", "limit", n -> Json.parse("[".repeat(n) + "]".repeat(n))));
        probes.put("Number in JSON", new Probe("digits", "limit", n -> Json.parse("1".repeat(n))));
        addExpressionProbes(probes);
        addFileProbes(probes);
        return probes;
    }

    private static void addExpressionProbes(Map<String, Probe> probes) {
        probes.put(
                "Text of an expression",
                new Probe(
                        "characters",
                        "longer than",
                        n -> Expressions.parse("1" + " ".repeat(n - 1))));
        probes.put(
                "Nesting of an expression in text",
                new Probe(
                        "levels",
                        "nested",
                        n -> Expressions.parse("(".repeat(n) + "1" + ")".repeat(n))));
        probes.put(
                "Nesting of an expression built in Java",
                new Probe("levels", "nested", LimitsPageTest::bindNested));
        probes.put(
                "Size of an expression in text",
                new Probe(
                        "operators and operands",
                        "more than",
                        n -> Expressions.parse("s IN (1" + ",1".repeat(n - 3) + ")")));
        probes.put(
                "Number in an expression",
                new Probe(
                        "characters",
                        "digits",
                        n -> Expressions.parse("0." + "1".repeat(n - 3) + "D")));
        probes.put(
                "Text grown by `lpad`, `rpad` or `replace`",
                new Probe(
                        "characters", "characters", n -> evaluate("lpad(s, " + n + ", 'x')", "a")));
        // From each start the match reads to the end of the text: half of its length squared in
        // all.
        probes.put(
                "One `RLIKE` match",
                new Probe(
                        "steps",
                        "limit",
                        n -> evaluate("s RLIKE 'a*+b'", "a".repeat((int) Math.sqrt(2.0 * n)))));
    }

    private void addFileProbes(Map<String, Probe> probes) {
        probes.put("Offset, or file of a consumer", new Probe("bytes", "limit", this::storeOffset));
        probes.put(
                "Parquet footer",
                new Probe("MB", "limit", n -> readOneValue(PaddedParquet.withFooter(folder(), n))));
        probes.put(
                "Parquet page header",
                new Probe(
                        "MB",
                        "PageHeader",
                        n -> readOneValue(PaddedParquet.withPageHeader(folder(), n))));
        probes.put(
                "Nesting in a Parquet file",
                new Probe("levels", "nested too deeply", this::writeNestedParquet));
    }

    private Path folder() throws IOException {
        return Files.createTempDirectory(root, "table");
    }

    private void alter(UnaryOperator<Metadata> change) throws IOException {
        Table table = TestTables.create(folder(), "id INT");
        table.alter(change);
        assertThat(TestTables.open(table.path()).snapshot().getVersion()).isOne();
    }

    private static AddFile tagged(String key, String value) {
        return RawLog.add("a").withTags(Map.of(key, value));
    }

    private void commitLine(int bytes) throws IOException {
        int overhead = ActionJson.toJson(tagged("k", "")).length();
        commitAndRead(tagged("k", "v".repeat(bytes - overhead)));
    }

    private void commitAndRead(AddFile file) throws IOException {
        Table table = TestTables.create(folder(), "id INT");
        table.commit("WRITE", List.of(file));
        assertThat(TestTables.open(table.path()).files().size()).isOne();
    }

    private static void bindNested(int levels) {
        Expression expression = Expressions.column("b");
        for (int level = 0; level < levels; level++) {
            expression = Expressions.isNull(expression);
        }
        Evaluator.bind(expression, StructType.of().add("b", PrimitiveType.BOOLEAN));
    }

    private static StoredOffset offsetAt(String path) {
        return new StoredOffset(
                "t",
                ReadCursor.commit(2).at(FilePosition.startOf(FilePosition.Part.ROWS, 0, path)));
    }

    private void storeOffset(int bytes) throws IOException {
        ConsumerStore store = new ConsumerStore(STORAGE, Location.of(folder()));
        int overhead = (offsetAt("").toJson() + '\n').length();
        StoredOffset offset = offsetAt("p".repeat(bytes - overhead));
        store.write("c", offset);
        assertThat(store.read("c").orElseThrow().offset()).isEqualTo(offset);
    }

    private static void readOneValue(Path file) throws IOException {
        try (ParquetReader reader =
                ParquetReader.open(
                        STORAGE.open(Location.of(file)),
                        List.of(PaddedParquet.COLUMN),
                        ReadOptions.DEFAULT)) {
            assertThat(((IntVector) reader.next().column(0)).values()[0])
                    .isEqualTo(PaddedParquet.VALUE);
        }
    }

    private void writeNestedParquet(int levels) throws IOException {
        Field field = PaddedParquet.COLUMN;
        for (int level = 1; level < levels; level++) {
            field = Field.required("f", new FieldType.Struct(List.of(field)));
        }
        Location file = Location.of(folder().resolve("file"));
        try (var out = STORAGE.create(file);
                ParquetWriter writer = new ParquetWriter(out, List.of(field), Compression.NONE)) {
            writer.finish();
        }
        try (InputFile input = STORAGE.open(file)) {
            assertThat(ParquetFooter.read(input).fields().size()).isOne();
        }
    }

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
        for (int level = 1; level < MAX_LEVELS; level++) {
            row = Row.of(row);
        }
        StructType schema = nested(MAX_LEVELS, WRAPPERS.get(0));
        TestTables.create(root, schema, Map.of("delta.checkpoint.writeStatsAsStruct", "true"))
                .append(row);
        new RawLog(root).checkpoint().delete(0, 0);

        assertThat(TestTables.open(root).rows()).containsExactly(row);
    }

    @Test
    void aDeeperSchemaIsRefusedByEveryWayIn() {
        Table table = TestTables.create(root, "id INT");
        for (UnaryOperator<DataType> wrapper : WRAPPERS) {
            StructType deepest = nested(MAX_LEVELS, wrapper);
            assertThat(NewTable.metadata(table.path(), deepest, List.of(), Map.of()).schema())
                    .isEqualTo(deepest);
            for (int levels : new int[] {MAX_LEVELS + 1, 50_000}) {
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
        assertRefused(() -> TypeMapping.toDelta(Location.of(root), row), "`f0`", "100 levels");
        assertThat(table.snapshot().getVersion()).isZero();
    }

    @Test
    void aDeeperSchemaOfAnotherWriterIsRefused() {
        String deepest = SchemaJson.toJson(nested(MAX_LEVELS, WRAPPERS.get(1)));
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
        String huge = "€".repeat(limit("Line of the log") / 3 + 1);
        String longKey = "k".repeat(limit("Key in JSON") + 100);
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
        StoredOffset first = new StoredOffset("t", ReadCursor.commit(1));
        StoredOffset second = offsetAt("p".repeat(limit("Offset, or file of a consumer")));
        store.write("c", first);

        assertRefused(() -> store.write("c", second), "'c'", "limit");
        assertThat(store.read("c").orElseThrow().offset()).isEqualTo(first);
        assertThatThrownBy(() -> StoredOffset.fromJson(second.toJson()))
                .hasMessageContaining("65536");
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
