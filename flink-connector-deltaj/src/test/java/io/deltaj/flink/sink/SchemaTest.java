package io.deltaj.flink.sink;

import static io.deltaj.testing.TestTables.row;
import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.Distribution;
import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.util.Map;

class SchemaTest extends SinkFixture {
    private static final RowType WIDER = rowType("id INT, city STRING, units INT NOT NULL");

    @Test
    void inputThatDoesNotFitIsRefusedWhenTheSinkIsBuilt() throws Exception {
        insert(sink(rowType("id INT NOT NULL, city STRING")).partitionBy("city"), calls(1));

        assertThatThrownBy(sink(WIDER)::build)
                .hasMessageContainingAll("no column `units`", "'merge'");
        assertThatThrownBy(sink(rowType("id STRING, city STRING"))::build)
                .hasMessageContainingAll("`id`", "Cast");
        assertThatThrownBy(sink(rowType("city STRING"))::build)
                .hasMessageContaining("NOT NULL column `id`");
        assertThatThrownBy(sink().partitionBy("id")::build)
                .hasMessageContaining("is partitioned by [city]");
        assertThatThrownBy(sink().staticPartition("id", "1")::build)
                .hasMessageContaining("`id` cannot have a static value");
        assertThatThrownBy(sink().compression("lzma")::build).hasMessageContaining("lzma");
        assertThatThrownBy(sink().option("sink.bufer-size", "1 mb")::build)
                .hasMessageContaining("sink.buffer-size");
    }

    @Test
    void nullInANotNullColumnIsNamed() throws Exception {
        SinkHarness job =
                batch(
                                sink(rowType("id INT NOT NULL, city STRING"))
                                        .partitionBy("id")
                                        .distribution(Distribution.HASH))
                        .start(2);

        assertThatThrownBy(() -> job.write(row(null, "x")).endInput()).hasMessageContaining("`id`");
        assertThat(ids()).isEmpty();
    }

    @Test
    void staticPartitionFillsAColumnThatTheRowsLack() throws Exception {
        insert(sink().partitionBy("city"), calls(1));

        insert(sink(rowType("id INT")).staticPartition("CITY", "a/b"), row(2));
        insert(sink(rowType("id INT")).staticPartition("city", null), row(3));

        assertThat(rows()).containsExactly("[1,\"city1\"]", "[2,\"a/b\"]", "[3,null]");
    }

    @Test
    void mergeAddsColumnsAndTheirFeatureInTheCommitOfTheData() throws Exception {
        insert(
                sink(rowType("id INT, s ROW<a INT>")).option("delta.checkpointInterval", "7"),
                row(1, row(1)));
        Metadata before = table.snapshot().getMetadata();
        SinkHarness job =
                streaming(
                                merging(
                                        rowType(
                                                "id INT, s ROW<b INT, a INT>, seen TIMESTAMP(6) NOT"
                                                        + " NULL")))
                        .start(2);
        job.checkpoint();
        assertThat(version()).isEqualTo(1);

        job.write(row(2, row(3, 4), TimestampData.fromEpochMillis(1))).checkpoint();

        Snapshot after = table.snapshot();
        assertThat(after.getVersion()).isEqualTo(2);
        assertThat(after.getMetadata().withSchema(before.schema())).isEqualTo(before);
        assertThat(after.getProtocol().readerFeatures()).containsExactly("timestampNtz");
        assertThat(after.getSchema().get(2).nullable()).isTrue();
        assertThat(rows()).containsExactly("[1,[1,null],null]", "[2,[4,3],1000]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"name", "id"})
    void writersAndRestoredJobsAgreeOnANewMappedColumn(String mapping) throws Exception {
        insert(mapped(mapping), calls(1));
        SinkHarness job = streaming(merging(WIDER)).start(2);
        job.write(row(2, "a", 20), row(3, "b", 30)).barrier();
        Checkpoint pending = job.write(row(4, "c", 40)).barrier();

        streaming(merging(WIDER)).restore(pending, 3).write(row(5, "d", 50)).checkpoint();

        assertThat(rows())
                .containsExactly(
                        "[1,\"city1\",null]",
                        "[2,\"a\",20]",
                        "[3,\"b\",30]",
                        "[4,\"c\",40]",
                        "[5,\"d\",50]");
        assertThat(table.snapshot().getMetadata().configuration())
                .containsEntry("delta.columnMapping.maxColumnId", "3");
        assertThat(dataFiles()).as("nothing was rewritten").hasSize(5);
    }

    @ParameterizedTest
    @CsvSource({"id,other", "id,units", "name,other", "name,units"})
    void pendingRowsSurviveAnotherEngineTakingTheNewColumnsId(String mapping, String theirs)
            throws Exception {
        insert(mapped(mapping), calls(1));
        SinkHarness job = streaming(merging(WIDER)).start(1);
        Checkpoint pending = job.write(row(2, "a", 20)).barrier();
        store.before(
                atNextCommit(() -> OtherEngine.addColumn(path, theirs, PrimitiveType.INTEGER)));

        job.restore(pending, 1).write(row(3, "b", 30)).checkpoint();

        String gap = theirs.equals("other") ? "null," : "";
        assertThat(rows())
                .containsExactly(
                        "[1,\"city1\"," + gap + "null]",
                        "[2,\"a\"," + gap + "20]",
                        "[3,\"b\"," + gap + "30]");
    }

    @Test
    void pendingMergeIsCommittedByAJobThatNoLongerMerges() throws Exception {
        insert(sink(), calls(1));
        Checkpoint pending = streaming(merging(WIDER)).start(1).write(row(2, "a", 20)).barrier();

        streaming(sink()).restore(pending, 1).write(calls(3)).checkpoint();

        assertThat(rows())
                .containsExactly("[1,\"city1\",null]", "[2,\"a\",20]", "[3,\"city0\",null]");
    }

    @Test
    void columnAndPropertyAddedUnderARunningSinkStay() throws Exception {
        SinkHarness job = streaming(sink()).start(1).write(calls(1));
        OtherEngine.addColumn(path, "note", PrimitiveType.STRING);
        store.before(
                atNextCommit(
                        () ->
                                OtherEngine.alter(
                                        path, metadata -> metadata.withProperty("owner", "ops"))));

        job.checkpoint();
        job.write(calls(2)).checkpoint();

        assertThat(rows()).containsExactly("[1,\"city1\",null]", "[2,\"city2\",null]");
        assertThat(table.snapshot().getMetadata().configuration()).containsEntry("owner", "ops");
        assertThat(dataFiles()).as("nothing was rewritten").hasSize(2);
    }

    @Test
    void constraintAddedUnderARunningSinkHoldsForPendingAndLaterRows() throws Exception {
        SinkHarness valid = streaming(sink()).start(1).write(calls(1));
        SinkHarness invalid = streaming(sink()).start(1).write(calls(-1));
        OtherEngine.alter(
                path, metadata -> metadata.withProperty("delta.constraints.positive", "id > 0"));

        valid.checkpoint();

        assertThatThrownBy(invalid::checkpoint).hasMessageContaining("positive");
        assertThatThrownBy(() -> valid.write(calls(-2)).barrier()).hasMessageContaining("positive");
        assertThat(ids()).containsExactly(1);
    }

    @Test
    void pendingRowsFollowARenamedAndAWidenedColumn() throws Exception {
        DeltaSinkBuilder sink = mapped("id").option("delta.enableTypeWidening", "true");
        SinkHarness first = streaming(sink).start(1).write(calls(1));
        OtherEngine.alter(
                path,
                metadata ->
                        metadata.withSchema(
                                StructType.of(
                                        metadata.schema().get(0).withType(PrimitiveType.LONG),
                                        metadata.schema().get(1))));
        first.checkpoint();
        first.write(calls(2));
        OtherEngine.alter(
                path,
                metadata ->
                        metadata.withSchema(
                                StructType.of(
                                        metadata.schema().get(0),
                                        metadata.schema().get(1).withName("town"))));

        first.checkpoint();

        assertThat(rows()).containsExactly("[1,\"city1\"]", "[2,\"city2\"]");
        assertThatThrownBy(() -> first.write(calls(3))).hasMessageContaining("no column `city`");
    }

    @Test
    void mergeGivesAVoidColumnItsType() throws Exception {
        TestTables.create(
                path,
                StructType.of().add("id", PrimitiveType.INTEGER).add("city", PrimitiveType.VOID),
                Map.of());

        insert(merging(CALLS), calls(1));

        assertThat(rows()).containsExactly("[1,\"city1\"]");
    }

    @Test
    void mergeWidensATypeWhereTheTableAllowsIt() throws Exception {
        insert(sink().option("delta.enableTypeWidening", "true"), calls(1));

        insert(merging(rowType("id BIGINT, city STRING")), row(1L << 40, "a"));

        assertThat(rows()).containsExactly("[1,\"city1\"]", "[1099511627776,\"a\"]");
        assertThat(version()).isEqualTo(2);
    }

    @Test
    void pendingRowsFollowANewPartitioning() throws Exception {
        SinkHarness job = streaming(sink()).start(1).write(calls(1, 2));
        insert(
                sink().partitionBy("city").overwrite().schemaEvolution(SchemaEvolution.OVERWRITE),
                calls(3));

        job.checkpoint();

        assertThat(rows()).containsExactly("[1,\"city1\"]", "[2,\"city2\"]", "[3,\"city0\"]");
        assertThat(table.snapshot().getAllFiles())
                .allMatch(file -> file.path().startsWith("city="));
    }

    @Test
    void pendingValuesOfADroppedColumnAreRefusedUntilMerged() throws Exception {
        SinkHarness job = streaming(mapped("name")).start(1);
        Checkpoint pending = job.write(calls(1)).barrier();
        OtherEngine.alter(
                path, metadata -> metadata.withSchema(StructType.of(metadata.schema().get(0))));

        assertThatThrownBy(() -> job.complete(pending))
                .hasMessageContainingAll("no column `city`", "'merge'");
        streaming(merging(CALLS)).restore(pending, 1);

        assertThat(rows()).containsExactly("[1,\"city1\"]");
    }

    @Test
    void unsupportedFeatureAddedUnderARunningSinkStopsItsCommit() throws Exception {
        SinkHarness job = streaming(sink()).start(1).write(calls(1));
        Files.writeString(
                path.resolve("_delta_log/00000000000000000001.json"),
                "{\"protocol\":{\"minReaderVersion\":1,\"minWriterVersion\":7,\"writerFeatures\":[\"future\"]}}\n");

        assertThatThrownBy(job::checkpoint).hasMessageContaining("future");
        assertThat(version()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({
        "delta.isolationLevel, SnapshotIsolation",
        "delta.parquet.compression.codec, brotli",
        "delta.autoOptimize.optimizeWrite, auto",
        "delta.setTransactionRetentionDuration, 2 months"
    })
    void unusablePropertyOfAnotherEngineIsRefusedWithItsTableAndCanBeCorrected(
            String key, String value) throws Exception {
        insert(sink(), calls(1));
        Metadata usable = table.snapshot().getMetadata();
        Files.writeString(
                path.resolve("_delta_log/00000000000000000002.json"),
                ActionJson.toJson(usable.withProperty(key, value)) + '\n');

        assertThatThrownBy(sink()::build).hasMessageContainingAll(path.toString(), key, value);

        OtherEngine.alter(path, unusable -> usable);
        insert(sink(), calls(2));
        assertThat(ids()).containsExactly(1, 2);
    }

    private DeltaSinkBuilder merging(RowType type) {
        return sink(type).schemaEvolution(SchemaEvolution.MERGE);
    }

    private DeltaSinkBuilder mapped(String mapping) {
        return sink().option("delta.columnMapping.mode", mapping);
    }
}
