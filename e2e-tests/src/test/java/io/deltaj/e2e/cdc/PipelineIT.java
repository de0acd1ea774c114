package io.deltaj.e2e.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.cdc.common.data.DateData;
import org.apache.flink.cdc.common.data.DecimalData;
import org.apache.flink.cdc.common.data.GenericArrayData;
import org.apache.flink.cdc.common.data.GenericMapData;
import org.apache.flink.cdc.common.data.LocalZonedTimestampData;
import org.apache.flink.cdc.common.data.TimeData;
import org.apache.flink.cdc.common.data.TimestampData;
import org.apache.flink.cdc.common.data.ZonedTimestampData;
import org.apache.flink.cdc.common.data.binary.BinaryStringData;
import org.apache.flink.cdc.common.event.AlterTableCommentEvent;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.event.TruncateTableEvent;
import org.apache.flink.cdc.common.pipeline.SchemaChangeBehavior;
import org.apache.flink.cdc.common.route.RouteRule;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypes;
import org.apache.flink.cdc.common.types.variant.Variant;
import org.apache.flink.cdc.runtime.typeutils.BinaryRecordDataGenerator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.function.SerializableSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What each setting of a pipeline does to the tables, as Spark reads them. */
class PipelineIT {
    @TempDir Path lake;
    private PipelinePlan plan;

    @BeforeEach
    void plan() {
        plan = new PipelinePlan(lake);
    }

    @Test
    void storesEveryType() throws Exception {
        run(
                2,
                () -> {
                    Map<DataType, Object> values = new LinkedHashMap<>();
                    ZonedDateTime time = ZonedDateTime.parse("1969-07-20T22:17:40.123456+02:00");
                    values.put(DataTypes.BOOLEAN(), true);
                    values.put(DataTypes.TINYINT(), Byte.MIN_VALUE);
                    values.put(DataTypes.SMALLINT(), Short.MIN_VALUE);
                    values.put(DataTypes.BIGINT(), Long.MIN_VALUE);
                    values.put(DataTypes.FLOAT(), 1.5f);
                    values.put(DataTypes.DOUBLE(), Double.NaN);
                    values.put(
                            DataTypes.DECIMAL(38, 2),
                            DecimalData.fromBigDecimal(
                                    new BigDecimal("-123456789012345678901234567890.12"), 38, 2));
                    values.put(DataTypes.CHAR(2), "longer than declared");
                    values.put(DataTypes.BINARY(1), new byte[] {'h', 'i'});
                    values.put(DataTypes.DATE(), DateData.fromLocalDate(time.toLocalDate()));
                    values.put(DataTypes.TIME(3), TimeData.fromMillisOfDay(47_100_250));
                    values.put(
                            DataTypes.TIMESTAMP(9),
                            TimestampData.fromLocalDateTime(time.toLocalDateTime()));
                    values.put(
                            DataTypes.TIMESTAMP_LTZ(6),
                            LocalZonedTimestampData.fromInstant(time.toInstant()));
                    values.put(
                            DataTypes.TIMESTAMP_TZ(6), ZonedTimestampData.fromZonedDateTime(time));
                    values.put(
                            DataTypes.ARRAY(DataTypes.INT()),
                            new GenericArrayData(new Integer[] {1, null}));
                    values.put(
                            DataTypes.MAP(DataTypes.STRING(), DataTypes.BIGINT()),
                            new GenericMapData(Map.of(BinaryStringData.fromString("k"), 2L)));
                    values.put(
                            DataTypes.ROW(DataTypes.FIELD("at", DataTypes.TIME(0))),
                            new BinaryRecordDataGenerator(new DataType[] {DataTypes.TIME(0)})
                                    .generate(new Object[] {TimeData.fromSecondOfDay(60)}));
                    values.put(
                            DataTypes.VARIANT(),
                            Variant.newBuilder()
                                    .object()
                                    .add("n", Variant.newBuilder().of(7))
                                    .build());
                    AtomicInteger number = new AtomicInteger();
                    TableLog log =
                            new TableLog(
                                    "shop.t",
                                    values.keySet().stream()
                                            .map(
                                                    type ->
                                                            Column.physicalColumn(
                                                                    "c" + number.incrementAndGet(),
                                                                    type))
                                            .toArray(Column[]::new));
                    Object[] nulls = new Object[values.size() + 1];
                    nulls[0] = 2;
                    return List.of(
                            log.insert(
                                            Stream.concat(Stream.of(1), values.values().stream())
                                                    .toArray())
                                    .insert(nulls)
                                    .events);
                });

        List<List<Object>> rows =
                Spark.sql(
                        "SELECT %s FROM %s ORDER BY id",
                        IntStream.rangeClosed(1, 18)
                                .mapToObj(i -> "CAST(c" + i + " AS STRING)")
                                .collect(Collectors.joining(", ")),
                        table("shop.db/t"));
        assertThat(rows.get(0))
                .containsExactly(
                        "true",
                        "-128",
                        "-32768",
                        "-9223372036854775808",
                        "1.5",
                        "NaN",
                        "-123456789012345678901234567890.12",
                        "longer than declared",
                        "hi",
                        "1969-07-20",
                        "13:05:00.25",
                        "1969-07-20 22:17:40.123456",
                        "1969-07-20 20:17:40.123456",
                        "1969-07-20 20:17:40.123456",
                        "[1, null]",
                        "{k -> 2}",
                        "{00:01:00}",
                        "{\"n\":7}");
        assertThat(rows.get(1)).containsOnlyNulls();
    }

    private static List<List<Event>> renamedAndRetyped() {
        return List.of(
                new TableLog(
                                "shop.t",
                                TableLog.text("a"),
                                Column.physicalColumn("n", DataTypes.INT()))
                        .insert(1, "x", 5)
                        .rename(Map.of("a", "b"))
                        .insert(2, "y", 6)
                        .retype("n", DataTypes.STRING())
                        .insert(3, "z", "7")
                        .events);
    }

    @Test
    void evolveFailsAtATypeThatDeltaCannotChangeTo() {
        assertThatThrownBy(() -> run(2, PipelineIT::renamedAndRetyped))
                .rootCause()
                .hasMessageContainingAll("shop", "`n`");
    }

    @Test
    void tryEvolveKeepsThatType() throws Exception {
        plan.behavior = SchemaChangeBehavior.TRY_EVOLVE;

        run(2, PipelineIT::renamedAndRetyped);

        assertThat(rows("id, b, typeof(n), n", "shop.db/t"))
                .containsExactly("[1, x, int, 5]", "[2, y, int, 6]", "[3, z, int, null]");
    }

    @Test
    void ignoreKeepsTheFirstColumns() throws Exception {
        plan.behavior = SchemaChangeBehavior.IGNORE;

        run(2, PipelineIT::renamedAndRetyped);

        assertThat(rows("*", "shop.db/t"))
                .containsExactly("[1, x, 5]", "[2, null, 6]", "[3, null, null]");
    }

    @Test
    void lenientKeepsOldColumnsAndLeavesOutExcludedChanges() throws Exception {
        plan.behavior = SchemaChangeBehavior.LENIENT;
        plan.accepted.remove(SchemaChangeEventType.TRUNCATE_TABLE);

        run(
                2,
                () -> {
                    TableLog log =
                            new TableLog(
                                    "shop.t",
                                    Column.physicalColumn(
                                            "a", DataTypes.STRING().notNull(), null, "none"),
                                    TableLog.text("gone"));
                    log.insert(1, "x", "g").rename(Map.of("a", "b")).drop("gone").insert(2, "y");
                    log.change(new TruncateTableEvent(log.id))
                            .change(new AlterTableCommentEvent(log.id, "ignored"));
                    return List.of(log.add(TableLog.text("gone")).insert(3, "z", "back").events);
                });

        assertThat(rows("id, a, b, gone", "shop.db/t"))
                .containsExactly("[1, x, null, g]", "[2, null, y, null]", "[3, null, z, back]");
    }

    @Test
    void aRouteMergesTablesOfDifferentColumns() throws Exception {
        plan.routes.add(new RouteRule("shop.part\\.*", "shop.whole"));

        run(
                1,
                () ->
                        List.of(
                                new TableLog("shop.part1", TableLog.text("a"))
                                        .insert(1, "x")
                                        .insert(3, "z")
                                        .events,
                                new TableLog("shop.part2", TableLog.text("b"))
                                        .insert(2, "y")
                                        .events));

        assertThat(rows("id, a, b", "shop.db/whole"))
                .containsExactly("[1, x, null]", "[2, null, y]", "[3, z, null]");
    }

    @Test
    void aDistributedSourceSendsOneTablesChangesFromSeveralSubtasks() throws Exception {
        plan.distributed = true;
        plan.behavior = SchemaChangeBehavior.LENIENT;

        run(
                2,
                () ->
                        Stream.of(1, 2)
                                .map(
                                        i ->
                                                new TableLog("shop.t")
                                                        .insert(i)
                                                        .add(
                                                                Column.physicalColumn(
                                                                        "a",
                                                                        DataTypes.STRING(),
                                                                        null,
                                                                        "d"))
                                                        .insert(i + 2, "x")
                                                        .update(new Object[] {i, "d"}, i, "y")
                                                        .events)
                                .toList());

        assertThat(rows("*", "shop.db/t")).containsExactly("[1, y]", "[2, y]", "[3, x]", "[4, x]");
    }

    @Test
    void aDistributedSourceCannotRouteRowsToAnotherWriter() {
        plan.distributed = true;
        plan.behavior = SchemaChangeBehavior.LENIENT;
        plan.routes.add(new RouteRule("shop.part\\.*", "shop.whole"));

        assertThatThrownBy(
                        () ->
                                run(
                                        2,
                                        () ->
                                                IntStream.range(0, 6)
                                                        .mapToObj(
                                                                i ->
                                                                        new TableLog(
                                                                                        "shop.part"
                                                                                                + i)
                                                                                .insert(i)
                                                                                .events)
                                                        .toList()))
                .rootCause()
                .hasMessageContainingAll("shop.whole", "does not own", "'sync.table-name'");
    }

    @Test
    void aBatchPipelineNamesAndPartitionsItsTables() throws Exception {
        plan.batch = true;
        Schema byDay =
                Schema.newBuilder()
                        .physicalColumn("id", DataTypes.INT())
                        .physicalColumn("day", DataTypes.STRING(), "When")
                        .partitionKey("day")
                        .build();

        run(
                3,
                () ->
                        Stream.of("one", "shop.two", "db.public.three")
                                .map(
                                        name ->
                                                new TableLog(name, byDay)
                                                        .insert(1, "mon")
                                                        .insert(1, "mon")
                                                        .events)
                                .toList());

        for (String folder : List.of("default.db/one", "shop.db/two", "public.db/three")) {
            assertThat(rows("*", folder)).containsExactly("[1, mon]", "[1, mon]");
        }
        assertThat(Spark.sql("DESCRIBE %s", table("shop.db/two")))
                .contains(
                        List.of("day", "string", "When"),
                        List.of("# Partition Information", "", ""));
    }

    @Test
    void badRowsAreSetAsideAndPlaceholdersKeepStoredValues() throws Exception {
        plan.sink.put("sink.on-bad-row", "reject");

        run(
                2,
                () ->
                        List.of(
                                new TableLog(
                                                "shop.t",
                                                TableLog.text("large"),
                                                Column.physicalColumn("at", DataTypes.TIMESTAMP(9)))
                                        .insert(1, "kept", null)
                                        .insert(2, "too fine", TimestampData.fromMillis(0, 1))
                                        .update(
                                                new Object[3],
                                                1,
                                                "__debezium_unavailable_value",
                                                TimestampData.fromMillis(0, 1000))
                                        .events,
                                asPostgresWritesThem()));

        assertThat(rows("id, CAST(at AS STRING), CAST(n AS STRING)", "shop.db/pg"))
                .containsExactly(
                        "[1, 1970-01-01 00:00:00, null]", "[2, 1969-12-31 23:59:59.999001, null]");
        assertThat(Sql.batch(lake).rows("SELECT * FROM shop.`pg$rejected`"))
                .singleElement()
                .asString()
                .contains("`n`", "scale the source has lost");
        assertThat(rows("id, large, CAST(at AS STRING)", "shop.db/t"))
                .containsExactly("[1, kept, 1970-01-01 00:00:00.000001]");
        assertThat(Sql.batch(lake).rows("SELECT * FROM shop.`t$rejected`"))
                .singleElement()
                .asString()
                .contains("too fine", "nanoseconds");
    }

    /** That source declares a timestamptz and a plain numeric as other types than it writes. */
    private static List<Event> asPostgresWritesThem() {
        TableLog written =
                new TableLog(
                                "shop.pg",
                                Column.physicalColumn("at", DataTypes.TIMESTAMP_LTZ(6)),
                                Column.physicalColumn("n", DataTypes.DECIMAL(2, 1)))
                        .insert(1, LocalZonedTimestampData.fromEpochMillis(0), null)
                        .insert(2, LocalZonedTimestampData.fromEpochMillis(-1, 1000), null)
                        .insert(3, null, DecimalData.fromUnscaledLong(15, 2, 1));
        TableLog declared =
                new TableLog(
                        "shop.pg",
                        Column.physicalColumn("at", DataTypes.TIMESTAMP_TZ(6)),
                        Column.physicalColumn("n", DataTypes.DECIMAL(38, 0)));
        written.events.set(0, declared.events.get(0));
        return written.events;
    }

    @Test
    void refusesAJobThatWouldCommitNothing() {
        assertThatThrownBy(() -> plan.addTo(ReplayedLogs.in(TestCluster.environment(), List::of)))
                .hasMessageContaining("'execution.checkpointing.interval'");

        plan.callsPreCommitHook = false;
        assertThatThrownBy(() -> run(1, PipelineIT::renamedAndRetyped))
                .rootCause()
                .hasMessageContaining("addPreCommitTopology");
    }

    @Test
    void theOtherTestsSeeFlinksOwnClasses() {
        assertThat(Sink.class.getProtectionDomain().getCodeSource().getLocation().getPath())
                .contains("flink-core");
    }

    private void run(int parallelism, SerializableSupplier<List<List<Event>>> script)
            throws Exception {
        StreamExecutionEnvironment env =
                TestCluster.environment(
                                plan.batch
                                        ? Map.of()
                                        : Map.of(
                                                "execution.checkpointing.interval",
                                                "100ms",
                                                "execution.buffer-timeout.interval",
                                                "5ms"))
                        .setParallelism(parallelism);
        plan.addTo(ReplayedLogs.in(env, script));
        env.execute();
    }

    private String table(String folder) {
        return Spark.name(lake.resolve(folder));
    }

    private List<String> rows(String columns, String folder) {
        return Spark.sql("SELECT %s FROM %s ORDER BY id", columns, table(folder)).stream()
                .map(String::valueOf)
                .toList();
    }
}
