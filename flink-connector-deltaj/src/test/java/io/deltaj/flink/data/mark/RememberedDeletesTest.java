package io.deltaj.flink.data.mark;

import static io.deltaj.flink.sink.People.change;
import static io.deltaj.flink.sink.People.put;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.maintenance.DeltaMaintenance;
import io.deltaj.flink.maintenance.restore.Restore;
import io.deltaj.flink.options.DeltaOptions.PartitionOverwrite;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.rowlevel.WholeFileDeletion;
import io.deltaj.testing.Folders;
import io.deltaj.testing.OtherEngine;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

class RememberedDeletesTest extends SinkFixture {
    private DeltaSinkBuilder ordered() {
        return keyedSink().orderBy("v");
    }

    private void insertRows(DeltaSinkBuilder sink, RowData... rows) throws Exception {
        batch(sink).start(1).write(rows).endInput();
    }

    private static RowData delete(int id) {
        return change(RowKind.DELETE, id, null, 5);
    }

    private boolean olderPutReturns(int id) throws Exception {
        insertRows(ordered(), put(id, "old", 4));
        return table.ids().contains(id);
    }

    private List<String> markFiles() {
        return Folders.sizes(path).keySet().stream()
                .filter(name -> name.startsWith(MarkFile.FOLDER))
                .toList();
    }

    @Test
    void manyCommitsOfDeletesLeaveFewFilesAndForgetNone() throws Exception {
        SinkHarness job = streaming(ordered()).start(2);
        for (int id = 0; id < 40; id += 2) {
            job.write(delete(id), delete(id + 1), put(Math.max(0, id - 20), "old", 4)).checkpoint();
        }

        assertThat(markFiles()).hasSizeLessThan(12);
        insertRows(
                ordered(),
                IntStream.rangeClosed(0, 40)
                        .mapToObj(id -> put(id, "old", 4))
                        .toArray(RowData[]::new));
        assertThat(table.ids()).containsExactly(40);
    }

    @Test
    void aDeleteOutlastsLogCleanupExpiredTransactionsAndVacuum() throws Exception {
        People.create(path)
                .alter(
                        metadata ->
                                metadata.withProperty(
                                        "delta.setTransactionRetentionDuration",
                                        "interval 1 millisecond"));
        insertRows(ordered(), delete(1));
        Path orphan =
                Folders.plant(
                        path.resolve(MarkFile.FOLDER).resolve("marks-orphan.bin"),
                        Duration.ofDays(30));
        for (String file : markFiles()) {
            Folders.age(path.resolve(file), Duration.ofDays(30));
        }

        OtherEngine.cleanUpLog(path);
        DeltaMaintenance.forTable(path.toString()).vacuum().run();

        assertThat(orphan).doesNotExist();
        assertThat(olderPutReturns(1)).isFalse();
    }

    @Test
    void anExpiredDeleteIsForgottenAndItsFilesGoWithTheNextCommit() throws Exception {
        insertRows(ordered().orderRetention(Duration.ofMillis(1)), delete(1));
        long expired = System.currentTimeMillis() + 1;
        while (System.currentTimeMillis() <= expired) {
            Thread.onSpinWait();
        }

        assertThat(olderPutReturns(1)).isTrue();
        assertThat(markFiles()).isEmpty();
    }

    @Test
    void truncatingAnEmptyTableOverwritingAndRestoringForgetDeletesEvenAfterLogCleanup()
            throws Exception {
        People.create(path);
        insertRows(ordered(), delete(1));
        new WholeFileDeletion(TableOptions.of(Map.of("path", path.toString())), ZoneOffset.UTC)
                .truncate();
        OtherEngine.cleanUpLog(path);
        assertThat(olderPutReturns(1)).isTrue();

        insertRows(ordered(), delete(2));
        insertRows(
                keyedSink().overwrite().partitionOverwrite(PartitionOverwrite.STATIC),
                put(9, "rome", 1));
        OtherEngine.cleanUpLog(path);
        assertThat(olderPutReturns(2)).isTrue();

        insertRows(ordered(), delete(3));
        Restore.toVersion(table.log(), table.snapshot().getVersion());
        OtherEngine.cleanUpLog(path);
        assertThat(olderPutReturns(3)).isTrue();
    }

    @Test
    void overwritingOnePartitionKeepsDeletes() throws Exception {
        People.create(path).append(Row.of(8, "oslo", 1), Row.of(9, "rome", 1));
        insertRows(ordered(), delete(1));

        insertRows(keyedSink().overwrite().staticPartition("city", "rome"), put(7, "rome", 1));

        assertThat(olderPutReturns(1)).isFalse();
    }

    @Test
    void overwritingTheOnlyPartitionWithRowsKeepsDeletes() throws Exception {
        People.create(path).append(Row.of(9, "rome", 1));
        insertRows(ordered(), delete(1));

        insertRows(keyedSink().overwrite().staticPartition("city", "rome"), put(7, "rome", 1));
        insertRows(
                keyedSink().overwrite().partitionOverwrite(PartitionOverwrite.DYNAMIC),
                put(8, "rome", 1));

        assertThat(olderPutReturns(1)).isFalse();
    }

    @Test
    void aLostOrDamagedFileIsRefusedUntilARestoreForgetsTheDeletes() throws Exception {
        insertRows(ordered(), delete(1));
        Path marks =
                path.resolve(
                        markFiles().stream()
                                .filter(name -> name.contains("marks-"))
                                .findFirst()
                                .orElseThrow());
        byte[] bytes = Files.readAllBytes(marks);
        bytes[bytes.length / 2] ^= 1;
        Files.write(marks, bytes);
        assertThatThrownBy(() -> olderPutReturns(1))
                .hasMessageContainingAll(
                        marks.getFileName().toString(), "is damaged", "sys.restore");
        Files.delete(marks);
        assertThatThrownBy(() -> olderPutReturns(1))
                .hasMessageContainingAll(marks.getFileName().toString(), "is gone");

        Restore.toVersion(table.log(), table.snapshot().getVersion());

        assertThat(olderPutReturns(1)).isTrue();
    }

    @Test
    void aDynamicOverwriteOfATableWithoutPartitionsForgetsDeletes() throws Exception {
        insertRows(ordered(), delete(1));

        insertRows(
                ordered().overwrite().partitionOverwrite(PartitionOverwrite.DYNAMIC),
                put(7, "rome", 1));

        assertThat(olderPutReturns(1)).isTrue();
    }

    @Test
    void aWriterForgetsADeleteThatWasCommittedAndTruncatedBetweenItsFlushes() throws Exception {
        SinkHarness job = streaming(ordered()).start(1);
        job.write(delete(1)).barrier();
        job.write(put(2, "oslo", 1)).checkpoint();

        new WholeFileDeletion(TableOptions.of(Map.of("path", path.toString())), ZoneOffset.UTC)
                .truncate();
        job.write(put(1, "old", 4)).checkpoint();

        assertThat(table.ids()).containsExactly(1);
    }
}
