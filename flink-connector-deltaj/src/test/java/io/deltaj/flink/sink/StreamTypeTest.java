package io.deltaj.flink.sink;

import static io.deltaj.testing.TestTables.row;
import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.Distribution;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;

/** Streams whose own type is not the row type that their sink was given. */
class StreamTypeTest extends SinkFixture {
    private static final Instant TIME = Instant.parse("2026-03-04T05:06:07.008Z");

    @ParameterizedTest
    @CsvSource({"6, 3, true", "3, 6, true", "6, 3, false"})
    void orderAndPrecisionAreTheStreamsAtEveryLevel(int inStream, int inSink, boolean shuffled)
            throws Exception {
        RowType given =
                rowType(
                        "qty INT, ID INT, t TIMESTAMP_LTZ(%1$d), items ARRAY<ROW<t TIMESTAMP_LTZ(%1$d), b INT, a INT>>"
                                .formatted(inStream));
        RowType declared =
                rowType(
                        "id INT, qty INT, t TIMESTAMP_LTZ(%1$d), items ARRAY<ROW<a INT, b INT, t TIMESTAMP_LTZ(%1$d)>>"
                                .formatted(inSink));
        TimestampData time = TimestampData.fromInstant(TIME);
        StreamExecutionEnvironment env = TestCluster.environment();
        DataStream<RowData> rows =
                stream(
                        env,
                        given,
                        row(50, 1, time, new GenericArrayData(new Object[] {row(time, 4, 3)})));

        (shuffled ? rows.rebalance() : rows)
                .sinkTo(sink(declared).build())
                .setParallelism(shuffled ? 2 : 1);
        env.execute();

        assertThat(TestTables.open(path).rows())
                .containsExactly(Row.of(1, 50, TIME, new Row[] {Row.of(3, 4, TIME)}));
    }

    @Test
    void timestampFromADeltaSourceSurvivesARebalance() throws Exception {
        Table from = TestTables.create(path.resolveSibling("from"), "t TIMESTAMP_LTZ(6)");
        from.append(Row.of(TIME));
        StreamExecutionEnvironment env = TestCluster.environment();

        env.fromSource(
                        DeltaSource.builder(from.path()).bounded().build(),
                        WatermarkStrategy.noWatermarks(),
                        "from")
                .rebalance()
                .sinkTo(sink(rowType("t TIMESTAMP_LTZ(3)")).build());
        env.execute();

        assertThat(TestTables.open(path).rows()).containsExactly(Row.of(TIME));
    }

    @Test
    void keyAndPartitionAreFoundInTheStreamsOrder() throws Exception {
        StreamExecutionEnvironment env = TestCluster.environment();
        DataStream<RowData> rows =
                stream(env, rowType("city STRING, id INT"), row("a", 1), row("b", 2), row("c", 1));
        Path appended = path.resolveSibling("appended");

        rows.sinkTo(sink().primaryKey("id").autoCompact(false).build());
        rows.sinkTo(
                DeltaSink.builder(appended.toString(), CALLS)
                        .partitionBy("city")
                        .distribution(Distribution.HASH)
                        .build());
        env.execute();

        assertThat(rows()).containsExactly("[1,\"c\"]", "[2,\"b\"]");
        assertThat(TestTables.open(appended).lines())
                .containsExactly("[1,\"a\"]", "[1,\"c\"]", "[2,\"b\"]");
    }

    @Test
    void fieldsWithOtherNamesGoByPosition() throws Exception {
        StreamExecutionEnvironment env = TestCluster.environment();

        stream(env, rowType("f0 INT NOT NULL, f1 VARCHAR(5)"), row(1, "a")).sinkTo(sink().build());
        env.execute();

        assertThat(rows()).containsExactly("[1,\"a\"]");
    }

    @Test
    void sqlGoesByPositionWhateverTheNames() {
        Table t = TestTables.create(path.resolveSibling("default.db/t"), "id INT, qty INT");

        Sql.batch(path.getParent())
                .run("INSERT INTO t SELECT qty, id FROM (VALUES (1, 50)) AS v (id, qty)");

        assertThat(t.rows()).containsExactly(Row.of(50, 1));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "id INT | id INT, qty INT | a row is",
                "id INT, qty INT, n INT | id INT, qty INT | a row is",
                "qty INT, n INT | id INT, qty INT | a row is",
                "id INT | id BIGINT | `id` is INT in the stream, but BIGINT",
                "d DECIMAL(20, 2) | d DECIMAL(10, 2) | `d` is DECIMAL(20, 2)",
                "t TIMESTAMP(3) | t TIMESTAMP_LTZ(3) | `t` is TIMESTAMP(3)",
                "m MAP<INT, ROW<x FLOAT>> | m MAP<INT, ROW<x INT>> | `m.value.x` is FLOAT"
            })
    void typeThatWouldBeMisreadIsRefused(String given, String declared, String cause) {
        StreamExecutionEnvironment env = TestCluster.environment();

        stream(env, rowType(given)).sinkTo(sink(rowType(declared)).build());

        assertThatThrownBy(env::getStreamGraph)
                .hasMessageContainingAll("calls", cause, "the stream's own type");
    }

    @Test
    void oneSinkObjectServesOneOrderOfFields() {
        StreamExecutionEnvironment env = TestCluster.environment();
        DeltaSink sink = sink().build();

        stream(env, CALLS).sinkTo(sink);
        stream(env, rowType("city STRING, id INT")).sinkTo(sink);

        assertThatThrownBy(env::getStreamGraph)
                .hasMessageContaining("Build a sink for each stream");
    }

    /** Emits binary rows, whose layout depends on their type. */
    private static DataStream<RowData> stream(
            StreamExecutionEnvironment env, RowType type, RowData... rows) {
        RowDataSerializer serializer = new RowDataSerializer(type);
        List<RowData> binary =
                Arrays.stream(rows)
                        .<RowData>map(row -> serializer.toBinaryRow(row).copy())
                        .toList();
        return env.fromData(binary, InternalTypeInfo.of(type)).setParallelism(1);
    }
}
