package io.deltaj.flink.sink;

import static io.deltaj.testing.TestTables.row;
import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.testing.Await;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Files;
import java.util.stream.IntStream;

/** How a primary key and compaction combine with the rest of the sink. */
class KeyedSinkTest extends SinkFixture {

    @Test
    void newKeyedTableGetsDeletionVectors() throws Exception {
        insert(keyed(), row(1, "a"), row(2, "b"));
        insert(keyed(), row(1, "c"));

        assertThat(rows()).containsExactly("[1,\"c\"]", "[2,\"b\"]");
        assertThat(table.snapshot().getProtocol().readerFeatures()).contains("deletionVectors");
    }

    @Test
    void existingTableWithoutVectorsIsRefusedWithTheStatementThatEnablesThem() throws Exception {
        insert(sink(), calls(1));

        assertThatThrownBy(keyed()::build)
                .hasMessageContainingAll("ALTER TABLE", "'delta.enableDeletionVectors' = 'true'");
    }

    @Test
    void overwriteAndReplaceKeepOneRowForEachKey() throws Exception {
        insert(keyed().createWithData(), row(1, "a"), row(1, "b"), row(2, "c"));
        assertThat(rows()).containsExactly("[1,\"b\"]", "[2,\"c\"]");

        insert(keyed().overwrite(), row(1, "d"), row(3, "e"), row(3, "f"));
        assertThat(rows()).containsExactly("[1,\"d\"]", "[3,\"f\"]");

        insert(sink(rowType("name STRING")).primaryKey("name").replaceTable(), row("x"), row("x"));
        assertThat(rows()).containsExactly("[\"x\"]");
    }

    @Test
    void overwrittenPartitionTakesItsKeysFromOtherPartitions() throws Exception {
        insert(
                keyed().partitionBy("city").option("delta.enableChangeDataFeed", "true"),
                row(1, "a"),
                row(2, "a"),
                row(3, "b"),
                row(4, "b"));

        insert(keyed().overwrite().staticPartition("city", "a"), row(1, "a"), row(3, "a"));

        assertThat(rows()).containsExactly("[1,\"a\"]", "[3,\"a\"]", "[4,\"b\"]");
        assertThat(table.log().readCommit(2).orElseThrow().getActions())
                .noneMatch(AddCdcFile.class::isInstance);
    }

    @Test
    void pendingUpsertsSurviveAConstraintThatTheirLiveRowsMeet() throws Exception {
        insert(
                keyed().option("delta.feature.checkConstraints", "supported"),
                row(1, "a"),
                row(2, "b"));
        RowData delete = row(2, null);
        delete.setRowKind(RowKind.DELETE);
        SinkHarness job = streaming(keyed()).start(1).write(row(1, "bad"), row(1, "good"), delete);
        // As Spark commits it, having checked the present rows.
        Metadata constrained =
                table.snapshot()
                        .getMetadata()
                        .withProperty("delta.constraints.fine", "city <> 'bad'");
        Files.writeString(
                path.resolve("_delta_log/00000000000000000002.json"),
                ActionJson.toJson(constrained) + "\n");

        job.checkpoint();

        assertThat(rows()).containsExactly("[1,\"good\"]");
    }

    @Test
    void pendingAppendsAreNotCommittedAsUpserts() throws Exception {
        Checkpoint pending =
                streaming(sink().options(TestTables.DELETION_VECTORS))
                        .start(1)
                        .write(calls(1, 1))
                        .barrier();

        assertThatThrownBy(() -> streaming(keyed()).restore(pending, 1))
                .hasMessageContainingAll("to append", "to upsert");
        streaming(sink()).restore(pending, 1).close();
        streaming(keyed()).restore(pending, 1).write(calls(2)).checkpoint();

        assertThat(ids()).containsExactly(1, 1, 2);
    }

    @Test
    void keyedStreamCompactsInTheBackground() throws Exception {
        SinkHarness job = streaming(keyed()).start(1);
        for (int id = 0; id < 12; id++) {
            job.write(calls(id)).checkpoint();
        }

        Await.until("the files are compacted", () -> files() < 12);
        assertThat(ids()).isEqualTo(IntStream.range(0, 12).boxed().toList());
    }

    @ParameterizedTest
    @CsvSource({
        "sink.user-metadata, plain, 12",
        "sink.auto-compact, true, 1",
        "delta.autoOptimize.autoCompact, true, 1"
    })
    void batchAppendCompactsOnlyIfAskedTo(String key, String value, int files) throws Exception {
        batch(sink().option(key, value))
                .start(12)
                .write(calls(IntStream.range(0, 12).toArray()))
                .endInput();

        assertThat(files()).isEqualTo(files);
        assertThat(ids()).hasSize(12);
    }

    private DeltaSinkBuilder keyed() {
        return sink().primaryKey("id");
    }

    private int files() {
        return table.snapshot().getAllFiles().size();
    }
}
