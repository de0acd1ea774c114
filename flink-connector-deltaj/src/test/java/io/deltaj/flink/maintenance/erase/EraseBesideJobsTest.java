package io.deltaj.flink.maintenance.erase;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.offset.StoredOffset;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.log.Operation;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Folders;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

class EraseBesideJobsTest extends EraseFixture {
    @AfterEach
    void cancelJobs() throws Exception {
        TestCluster.cancelJobs();
    }

    private void consumerAt(long version) {
        new ConsumerStore(table.log().storage(), table.log().root())
                .write(
                        "billing",
                        new StoredOffset(
                                table.snapshot().getMetadata().id(),
                                ReadCursor.commit(version),
                                StoredOffset.ANY_TIME));
    }

    @Test
    void aConsumerKeepsTheHistoryUntilItHasReadTheDeletion() throws Exception {
        create(FEED);
        table.append(BO);
        table.append(ADA);
        consumerAt(3);

        assertHeld(erase(), "'billing'", "version 3", "sys.drop_consumer");
        assertThat(table.rows(1)).containsExactly(BO);
        assertThat(table.read(table.readPlan(), table.feed(3).get(0))).hasSize(1);

        table.append(CY);
        consumerAt(4);
        EraseResult result = erase();
        assertErased(result, ADA, CY);
        assertThat(result.earliestVersion()).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"id = 7", "email = 'zzsecret@example.com'"})
    void aPendingCheckpointIsNamedAndRestoresAfterTheLogIsCut(String filter) throws Exception {
        create("", "email");
        SinkHarness job = streaming(appends()).start(1);
        Checkpoint pending = job.write(put(ADA), put(BO)).barrier();
        job.close();

        EraseResult held = run(erasure(filter));
        assertHeld(held, "Uncommitted files have matching rows", "email=zzsecret");
        assertThat(held.holders().toString()).doesNotContain("ada@");
        assertThat(held.earliestVersion()).isOne();

        job.restore(pending, 1);
        assertErased(run(erasure(filter)), ADA);
        job.restore(pending, 2).write(put(CY)).checkpoint();
        assertThat(table.rows()).containsExactlyInAnyOrder(ADA, CY);
    }

    @Test
    void aCommitWhoseTxnHasExpiredIsNotRepeatedAfterTheCut() throws Exception {
        create("delta.setTransactionRetentionDuration=interval_0_seconds");
        SinkHarness job = streaming(appends()).start(1);
        Checkpoint committed = job.write(put(ADA)).checkpoint();
        SinkHarness other = streaming(appends()).start(1);
        Checkpoint erased = other.write(put(BO)).checkpoint();
        job.close();
        other.close();

        assertErased(erase(), ADA);

        job.restore(committed, 1);
        assertThatThrownBy(() -> other.restore(erased, 1))
                .hasStackTraceContaining("uncommitted files");
        assertThat(table.rows()).containsExactly(ADA);
    }

    @Test
    void itWaitsForAPendingCommitAndErasesItsRowsToo() throws Exception {
        create(VECTORS + FEED + "delta.columnMapping.mode=name", "city");
        SinkHarness job = streaming(keyedSink(COLUMNS, "id")).start(2);
        job.write(put(ADA), put(BO)).checkpoint();
        Checkpoint pending =
                job.write(put(Row.of(7, "zzsecret@example.org", "Rome")), put(CY)).barrier();
        store.after(
                FaultyStorage.once(
                        Op.DELETE,
                        "_delta_log/0",
                        call -> assertThatNoException().isThrownBy(() -> job.complete(pending))));

        EraseResult result = run(erasure("id = 7").maxWait(Duration.ofMinutes(1)));

        assertErased(result, ADA, CY);
        assertThat(result.rowsDeleted()).isEqualTo(2);
        job.write(put(Row.of(1, "ada@example.org", "Rome"))).checkpoint();
        assertThat(table.rows())
                .containsExactlyInAnyOrder(Row.of(1, "ada@example.org", "Rome"), CY);
    }

    @Test
    void pendingDeletedKeysAndUnfinishedFilesAreNamed() throws Exception {
        create(VECTORS);
        SinkHarness job = streaming(keyedSink(COLUMNS, "email")).start(1);
        job.write(put(BO)).checkpoint();
        Checkpoint pending =
                job.write(People.change(RowKind.DELETE, 7, BO.getField(1), "Oslo")).barrier();
        Path unfinished =
                Files.writeString(
                        path.resolve("part-" + UUID.randomUUID() + ".parquet"), "PAR1" + SECRET);
        Path keptForChangedKey =
                Files.writeString(path.resolve("_deltaj/upsert/deleted-row-1-2.bin"), SECRET);

        assertHeld(
                erase(),
                "cannot be searched",
                "_deltaj/upsert/deletes-",
                unfinished.getFileName().toString());

        assertThat(keptForChangedKey).doesNotExist();

        job.complete(pending);
        Folders.age(unfinished, Duration.ofDays(8));
        assertErased(erase());
    }

    @Test
    void anotherEnginesWriteKeepsTheLogThatItWillCommitTo() throws Exception {
        create("");
        table.append(BO);
        Path theirs =
                Files.move(
                        path.resolve(table.write(List.of(ADA)).get(0).path()),
                        path.resolve("part-00000-c000.snappy.parquet"));

        EraseResult held = erase();

        assertHeld(held, "Another engine", "part-00000-c000");
        assertThat(held.earliestVersion()).isZero();
        Folders.age(theirs, Duration.ofMinutes(11));
        assertErased(erase());
        assertThat(theirs).exists();
    }

    @Test
    void aWriteThatShowsWhileAConsumerIsAwaitedKeepsTheLogToo() throws Exception {
        create("");
        table.append(BO);
        consumerAt(2);
        Path theirs = path.resolve("part-00000-c000.snappy.parquet");
        List<Long> logStarts = new ArrayList<>();
        store.before(
                call -> {
                    if (call.op() == Op.LIST && call.path().endsWith("calls")) {
                        logStarts.add(table.log().earliestSnapshot());
                        Files.deleteIfExists(theirs);
                        if (logStarts.size() == 2) {
                            Files.writeString(theirs, "PAR1");
                            consumerAt(3);
                        }
                    }
                });

        assertErased(run(erasure("id = 7").maxWait(Duration.ofMinutes(1))));

        assertThat(logStarts).as("at each listing of the table").containsExactly(0L, 0L, 0L);
    }

    @Test
    void rejectedRowsGoByFilterAndByKey() throws Exception {
        SinkHarness job = rejectingUpserts();
        job.write(put(ADA), put(BO)).checkpoint();
        job.write(
                        put(Row.of(8, BO.getField(1), "?")),
                        put(Row.of(7, "zzsecret@other", "?")),
                        put(Row.of(9, "cy@example.com", "?")))
                .checkpoint();

        EraseResult result = run(erasure("EMAIL = 'zzsecret@example.com'"));

        assertErased(result, ADA);
        assertThat(result.rejectedRowsDeleted()).isEqualTo(2);
        job.write(put(Row.of(10, "di@example.com", "?"))).checkpoint();
        assertThat(TestTables.open(path.resolve(TableFolder.REJECTS)).lines()).hasSize(2);
    }

    @Test
    void rejectedRowsGoByTheKeyOfADeletedRowButNotOfOneThatOnlyChanged() throws Exception {
        SinkHarness job = rejectingUpserts();
        job.write(put(BO)).checkpoint();
        job.write(
                        put(Row.of(8, BO.getField(1), "Rome")),
                        put(Row.of(1, BO.getField(1), "Oslo")),
                        put(CY))
                .checkpoint();
        job.write(
                        put(Row.of(7, "zzsecret@old", "?")),
                        put(Row.of(8, "zzsecret@old", "?")),
                        put(Row.of(1, "ada@old", "?")),
                        put(ADA))
                .checkpoint();
        job.write(People.delete(7), People.delete(8)).checkpoint();

        EraseResult result = run(erasure("email = 'zzsecret@example.com'"));

        assertErased(result, ADA, CY);
        assertThat(TestTables.open(path.resolve(TableFolder.REJECTS)).lines())
                .singleElement()
                .asString()
                .contains("ada@old");
    }

    @Test
    void eachSinksLastWatermarkOutlivesTheCut() throws Exception {
        create("");
        table.append(BO);
        for (String sink : List.of("europe:1", "asia:2", "europe:3")) {
            CommitWatermark watermark =
                    new CommitWatermark(
                            Long.parseLong(sink.split(":")[1]), CommitWatermark.Scale.LOCAL);
            table.log()
                    .startTransaction()
                    .commit(
                            List.of(),
                            watermark
                                    .addTo(Operation.of("WRITE"))
                                    .withUserMetadata(sink.split(":")[0]));
        }

        long first = erase().earliestVersion();

        assertThat(
                        table.log().getChanges(first, true).toList().stream()
                                .map(commit -> commit.getCommitInfo().orElseThrow())
                                .filter(info -> CommitWatermark.in(info) != null))
                .map(info -> info.userMetadata() + ":" + CommitWatermark.in(info).millis())
                .containsExactlyInAnyOrder("asia:2", "europe:3");
    }

    @Test
    void aRowThatWasRejectedUnderAFormerColumnNameIsNamedButNotDeleted() throws Exception {
        create("delta.columnMapping.mode=name delta.constraints.known=length(city)>2");
        streaming(appends().option("sink.on-bad-row", "reject"))
                .start(1)
                .write(put(Row.of(7, BO.getField(1), "?")))
                .checkpoint();
        table.alter(
                metadata ->
                        metadata.withSchema(
                                new StructType(
                                        metadata.schema().fields().stream()
                                                .map(
                                                        field ->
                                                                field.name().equals("email")
                                                                        ? field.withName("mail")
                                                                        : field)
                                                .toList())));

        assertHeld(run(erasure("mail = 'zzsecret@example.com'")), "rejected rows", "rename");
        assertErased(erase());
    }

    @Test
    void rememberedDeletesSurviveTheCutUnlessAnotherEngineHadVoidedThem() throws Exception {
        create(VECTORS);
        DeltaSinkBuilder ordered = keyedSink(COLUMNS, "id").option("sink.order-by", "city");
        batch(ordered)
                .start(1)
                .write(put(BO), People.change(RowKind.DELETE, 1, null, "Rome"))
                .endInput();
        assertErased(erase());
        batch(ordered).start(1).write(put(ADA), put(BO)).endInput();
        assertThat(table.rows()).containsExactly(BO);

        table.commit("TRUNCATE", List.of(table.files().get(0).remove(1, true)));
        assertErased(erase());
        batch(ordered).start(1).write(put(ADA)).endInput();

        assertThat(table.rows()).containsExactly(ADA);
    }

    @Test
    void aRunningChangelogGetsTheDeletionAndGoesOn() throws Exception {
        create(VECTORS + FEED);
        table.append(ADA, BO);
        try (Sql.Running changes =
                follow("'scan.changes' = 'changelog', 'scan.consumer-id' = 'copy'")) {
            assertThat(changes.take(2)).hasSize(2);

            assertErased(run(erasure("id = 7").maxWait(Duration.ofMinutes(1))), ADA);

            table.append(CY);
            assertThat(changes.take(2)).containsExactly("-D 7", "9");
        }
    }

    @Test
    void aReaderThatWasStoppedGoesOnOnlyIfItMissesNothing() throws Exception {
        create("");
        table.append(ADA, BO);
        assertErased(erase(), ADA);
        table.append(CY);

        try (Sql.Running appended = follow("'scan.start-version' = '2'")) {
            assertThat(appended.take(1)).containsExactly("9");
        }
        for (String behind :
                List.of(
                        "'scan.start-version' = '1'",
                        "'scan.start-version' = '2', 'scan.changes' = 'changelog'")) {
            try (Sql.Running reader = follow(behind)) {
                assertThatThrownBy(() -> reader.take(1))
                        .hasStackTraceContaining("is gone from the log");
            }
        }
    }

    @Test
    void aReadOfAppendedRowsSkipsTheDeletion() throws Exception {
        create("");
        table.append(ADA, BO);
        consumerAt(2);
        assertHeld(erase(), "billing");
        table.append(CY);

        try (Sql.Running appended = follow("'scan.consumer-id' = 'billing'")) {
            assertThat(appended.take(1)).containsExactly("9");
        }
    }

    private SinkHarness rejectingUpserts() throws Exception {
        create(VECTORS + "delta.constraints.known=length(city)>2");
        table.alter(
                metadata ->
                        metadata.withProperty(
                                StoredKey.PROPERTY,
                                new StoredKey("pk", new PrimaryKey(List.of("id")))
                                        .toJson(metadata)));
        return streaming(keyedSink(COLUMNS, "id").option("sink.on-bad-row", "reject")).start(1);
    }

    private Sql.Running follow(String options) {
        return Sql.streaming(path.resolveSibling("lake"))
                .set("execution.checkpointing.interval", "50 ms")
                .run(
                        "CREATE TEMPORARY TABLE t (id INT) WITH ('connector' = 'deltaj', 'path' = '%s', 'scan.poll-interval' = '20 ms', %s)",
                        path, options)
                .follow("SELECT id FROM t");
    }
}
