package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.append;
import static io.deltaj.flink.source.Fixtures.offsetIn;
import static io.deltaj.flink.source.Fixtures.rows;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.DeltaOptions.OnChangeCommit;
import io.deltaj.flink.source.split.CoordinatorEvents.JobCheckpoints;
import io.deltaj.log.AlterTable;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.SchemaChanges;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** What happens to a table, and to its log, under a running source. */
class TableChangesTest {
    @TempDir Path folder;

    private Table mapped() {
        Table table =
                TestTables.create(
                        folder,
                        "id INT NOT NULL, note STRING, home ROW<zip INT, street STRING>",
                        Map.of(
                                "delta.columnMapping.mode",
                                "name",
                                "delta.enableTypeWidening",
                                "true"));
        append(table, List.of(Row.of(1, "a", Row.of(10, "Elm"))));
        return table;
    }

    private static AlterTable alter(Table table) {
        return new AlterTable(table.log());
    }

    /** Commits without a transaction's checks, as another engine could. */
    private void commitRaw(Table table, Stream<? extends Action> actions) {
        new RawLog(folder)
                .write(LogPaths.prefix(table.snapshot().getVersion() + 1) + ".json", actions);
    }

    /** Runs a job up to the error at which it stops. */
    private static Throwable stopOf(SimulatedJob job) {
        return catchThrowable(
                () -> {
                    for (int i = 0; i < 25; i++) {
                        job.poll().checkpoint();
                    }
                });
    }

    @Test
    void addedRenamedAndUnreadColumnsPropertiesAndKnownFeaturesNeedNoRestart() throws Exception {
        Table table = mapped();
        var type = TestTables.rowType("id INT, note STRING, home ROW<zip INT>");
        try (SimulatedJob job =
                SimulatedJob.start(source(table).rowType(type).filter("note <> 'x'"), 1)) {
            job.run();
            alter(table)
                    .addColumn(
                            List.of(),
                            new StructField("extra", PrimitiveType.LONG, true),
                            SchemaChanges.Position.LAST)
                    .commit();
            alter(table)
                    .renameColumn(List.of("note"), "remark")
                    .renameColumn(List.of("extra"), "note")
                    .commit();
            alter(table)
                    .dropColumn(List.of("home", "street"))
                    .setNullable(List.of("id"), true)
                    .commit();
            alter(table).setProperties(TestTables.DELETION_VECTORS).commit();
            append(table, List.of(Row.of(2, "b", Row.of(20), 7L), Row.of(3, "x", Row.of(30), 7L)));

            assertThat(stopOf(job)).isNull();
            assertThat(job.rows()).containsExactly("1, a, +I[10]", "2, b, +I[20]");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "`note` no longer exists",
                "`home.zip` no longer exists",
                "`note` is stored as another column",
                "`id` has type long, but is read as integer",
                "`id` may be null",
                "`note` is a partition column in only one",
                "the table has another id",
                "someFutureFeature"
            })
    void anIncompatibleChangeStopsAtItsVersionAfterAllBeforeIt(String reason) throws Exception {
        Table table = mapped();
        try (SimulatedJob job = SimulatedJob.start(source(table), 2)) {
            job.run();
            append(table, List.of(Row.of(2, "b", null)));
            List<Action> actions = new ArrayList<>(table.write(List.of(Row.of(3, "c", null))));
            actions.add(incompatible(table, reason));
            commitRaw(table, actions.stream());

            Throwable stop = stopOf(job);
            assertThat(stop).hasMessageContainingAll(table.path(), "version 3", reason);
            assertThat(offsetIn(stop).getVersion()).isEqualTo(3);
            assertThat(job.rows()).containsExactly("1, a, +I[10, Elm]", "2, b, null");
        }
    }

    private static Action incompatible(Table table, String reason) {
        Metadata now = table.snapshot().getMetadata();
        List<String> note = List.of("note");
        return switch (reason.substring(0, 9)) {
            case "`note` no" -> alter(table).dropColumn(note).metadata();
            case "`home.zip" -> alter(table).dropColumn(List.of("home", "zip")).metadata();
            case "`id` has " ->
                    alter(table).changeType(List.of("id"), PrimitiveType.LONG).metadata();
            case "`id` may " -> alter(table).setNullable(List.of("id"), true).metadata();
            case "the table" -> now.withId("another");
            case "someFutur" ->
                    ActionJson.parse(
                            """
                            {"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["someFutureFeature"],"writerFeatures":["someFutureFeature"]}}\
                            """);
            default -> {
                String physical =
                        (String)
                                now.schema()
                                        .get(1)
                                        .metadata()
                                        .get("delta.columnMapping.physicalName");
                List<StructField> fields = new ArrayList<>(now.schema().fields());
                fields.set(
                        1,
                        fields.get(1)
                                .withMetadata("delta.columnMapping.physicalName", physical + "2"));
                yield reason.contains("partition")
                        ? now.withPartitionColumns(note)
                        : now.withSchema(new StructType(fields));
            }
        };
    }

    @Test
    void theStopWaitsUntilSinksHaveCommittedAndTheOffsetInItLosesNothing() throws Exception {
        Table table = mapped();
        Throwable stop;
        try (SimulatedJob job = SimulatedJob.start(source(table).columns("id"), 2)) {
            alter(table).changeType(List.of("id"), PrimitiveType.LONG).commit();
            append(table, List.of(Row.of(1L << 40, "b", null)));

            job.plan().checkpoint();
            job.run().checkpoint();
            job.failReaders();
            job.run().checkpoint();
            assertThat(job.poll().rows()).containsExactly("1");
            job.checkpoint();
            stop = catchThrowable(job::run);
        }
        assertThat(read(source(table).columns("id").startOffset(offsetIn(stop))))
                .containsExactly("" + (1L << 40));
        assertThat(read(source(table).columns("id").startAtEarliest()))
                .containsExactly("1", "" + (1L << 40));
    }

    @Test
    void restoredSplitsAreNotReadWithASchemaThatTheyDoNotFit() throws Exception {
        Table table = mapped();
        try (SimulatedJob job = SimulatedJob.start(source(table), 1)) {
            job.plan().checkpoint();
            alter(table).dropColumn(List.of("note")).commit();
            alter(table)
                    .addColumn(
                            List.of(),
                            new StructField("note", PrimitiveType.STRING, true),
                            SchemaChanges.Position.LAST)
                    .commit();

            job.restart(source(table).build(), 1);
            assertThat(job.reader(0).step()).isFalse();
            assertThatThrownBy(job::run).hasMessageContainingAll("unread files", "`note`");
            assertThat(job.reader(0).emitted()).isZero();

            job.restart(source(table).columns("id").build(), 1);
            assertThat(job.run().rows()).containsExactly("1");
        }
    }

    @Test
    void withoutCheckpointsTheStopStillComesAfterTheEarlierRows() throws Exception {
        Table table = mapped();
        try (SimulatedJob job = SimulatedJob.start(source(table), 1, JobCheckpoints.NONE)) {
            alter(table).dropColumn(List.of("note")).commit();
            assertThat(job.run().poll().rows()).hasSize(1);
            assertThatThrownBy(job::poll).hasMessageContaining("`note` no longer exists");
        }
    }

    @Test
    void oldCommitsAreReadWithTheSchemaAtTheEndOfTheRange() throws Exception {
        Table table = mapped();
        alter(table).dropColumn(List.of("note")).dropColumn(List.of("home")).commit();
        alter(table)
                .addColumn(
                        List.of(),
                        new StructField("note", PrimitiveType.LONG, true),
                        SchemaChanges.Position.LAST)
                .commit();
        append(table, List.of(Row.of(2, 5L)));

        assertThat(read(source(table).endVersion(1))).containsExactly("1, a, +I[10, Elm]");
        assertThat(read(source(table).startVersion(2))).containsExactly("2, 5");
        assertThatThrownBy(() -> read(source(table).startVersion(1)))
                .hasMessageContainingAll("version 1", "`note` is stored as another column");
    }

    @Test
    void rowsOfAReplacedSchemaAreNotRetractedAsRowsOfTheNewOne() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 2));
        Metadata texts =
                table.snapshot()
                        .getMetadata()
                        .withSchema(StructType.of().add("id", PrimitiveType.STRING));
        commitRaw(table, Stream.of(texts, table.files().get(0).remove(1, true)));
        append(table, List.of(Row.of("a")));

        Throwable stop =
                catchThrowable(
                        () -> read(source(table).changes(ChangeMode.CHANGELOG).startVersion(2)));
        assertThat(stop).hasMessageContaining("cannot be retracted");
        assertThat(read(source(table).changes(ChangeMode.CHANGELOG).startOffset(offsetIn(stop))))
                .containsExactly("a");
        assertThat(read(source(table).startVersion(2).onChangeCommit(OnChangeCommit.SKIP)))
                .containsExactly("a");
    }

    @ParameterizedTest
    @ValueSource(longs = {2, 3, 4})
    void anUnreadCommitThatIsGoneFailsTheJobByVersionUnlessLossIsAccepted(long gone)
            throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 2));
        try (SimulatedJob strict = SimulatedJob.start(source(table), 1);
                SimulatedJob lenient = SimulatedJob.start(source(table).failOnDataLoss(false), 1)) {
            strict.run();
            lenient.run();
            for (long version = 2; version <= 4; version++) {
                append(table, rows(version, version + 1));
            }
            table.log().awaitMaintenance();
            new RawLog(folder).delete(gone, gone);

            Throwable stop = stopOf(strict);
            assertThat(stop).hasMessageContainingAll(table.path(), "version " + gone + " is gone");
            assertThat(offsetIn(stop).getVersion()).isEqualTo(gone + 1);
            assertThat(strict.rows()).isEqualTo(Fixtures.texts(1, gone));
            assertThat(stopOf(lenient)).isNull();
            assertThat(lenient.rows()).hasSize(3).doesNotContain("" + gone);
        }
    }

    @Test
    void acceptingLossDoesNotAcceptAnUnsupportedFeatureFromTheLostCommits() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 2));
        try (SimulatedJob job = SimulatedJob.start(source(table).failOnDataLoss(false), 1)) {
            job.run();
            List<AddFile> later = table.write(rows(2, 3));
            table.log().awaitMaintenance();
            RawLog raw = new RawLog(folder);
            Files.writeString(
                    raw.file(LogPaths.prefix(2) + ".checkpoint." + UUID.randomUUID() + ".json"),
                    """
                    {"checkpointMetadata":{"version":2}}
                    {"protocol":{"minReaderVersion":3,"minWriterVersion":7,\
                    "readerFeatures":["teleport"],"writerFeatures":["teleport"]}}
                    %s
                    """
                            .formatted(ActionJson.toJson(table.snapshot().getMetadata())));
            raw.write(LogPaths.prefix(3) + ".json", later.stream());

            assertThat(stopOf(job)).hasMessageContainingAll(table.path(), "teleport");
            assertThat(job.rows()).containsExactly("1");
        }
    }

    @Test
    void aStorageFailureAfterLostCommitsDoesNotHideTheirSchemaChange() throws Exception {
        Table table = mapped();
        FaultyStorage storage = new FaultyStorage();
        DeltaSourceBuilder lenient =
                DeltaSource.builder(storage.path(folder)).failOnDataLoss(false);
        try (SimulatedJob job = SimulatedJob.start(lenient, 1)) {
            job.run();
            table.alter(metadata -> metadata.withSchema(withoutNote(metadata.schema())));
            table.log().awaitMaintenance();
            RawLog raw = new RawLog(folder).checkpoint();
            append(table, List.of(Row.of(2, Row.of(20, "Oak"))));
            table.log().awaitMaintenance();
            raw.delete(2, 2);
            storage.before(FaultyStorage.failOnce(Op.OPEN, ".checkpoint."));

            assertThat(stopOf(job)).hasMessageContaining("Injected fault");
            assertThat(job.rows()).hasSize(1);
        }
    }

    @Test
    void aStorageFailureDoesNotGiveAReadThatEndsEarlierTheLatestSchema() {
        Table table = mapped();
        table.alter(metadata -> metadata.withSchema(withoutNote(metadata.schema())));
        table.log().awaitMaintenance();
        FaultyStorage storage = new FaultyStorage();
        DeltaSourceBuilder builder = DeltaSource.builder(storage.path(folder)).endVersion(1);
        // The first load of the log is of the latest version, and the second of the end version.
        storage.after(
                FaultyStorage.once(
                        Op.READ,
                        LogPaths.prefix(2) + ".json",
                        call -> storage.before(FaultyStorage.failOnce(Op.READ, ".json"))));

        assertThatThrownBy(builder::build).hasMessageContaining("Injected fault");
        assertThat(builder.build().getRowType().getFieldNames()).contains("note");
    }

    private static StructType withoutNote(StructType schema) {
        return StructType.of(schema.get(0), schema.get(2));
    }

    @Test
    void anIdleTableWhoseLogIsCleanedUpDoesNotFail() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 2));
        try (SimulatedJob job = SimulatedJob.start(source(table), 1)) {
            job.run();
            table.log().awaitMaintenance();
            new RawLog(folder).checkpoint().delete(0, 1);
            assertThat(stopOf(job)).isNull();
            append(TestTables.open(folder), rows(2, 3));
            assertThat(job.poll().rows()).containsExactly("1", "2");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 3})
    void aTableRecreatedAtThePathIsAClearFailureWhateverItsLength(int commits) throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 2));
        try (SimulatedJob job = SimulatedJob.start(source(table), 1)) {
            job.run().checkpoint();
            table.log().awaitMaintenance();
            FileUtils.cleanDirectory(folder.toFile());
            Table other = Fixtures.ids(folder);
            for (long i = 0; i < commits; i++) {
                append(other, rows(100 + i, 101 + i));
            }

            assertThatThrownBy(job::poll).hasMessageContainingAll(table.path(), "recreated");
            assertThat(job.rows()).containsExactly("1");
            assertThatThrownBy(() -> job.restart(source(other).build(), 1))
                    .hasMessageContaining("recreated");
            other.log().awaitMaintenance();
        }
    }
}
