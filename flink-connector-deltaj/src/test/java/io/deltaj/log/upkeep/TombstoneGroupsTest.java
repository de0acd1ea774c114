package io.deltaj.log.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.kernel.Table;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.FileKey;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.checkpoint.Checkpoint;
import io.deltaj.log.checkpoint.CheckpointReader;
import io.deltaj.log.checkpoint.Sidecar;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.json.Json;
import io.deltaj.log.replay.LogListing;
import io.deltaj.log.replay.TableState;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.RawLog;

import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

/**
 * Checkpoints keep groups of tombstones unread, and must still hold each tombstone exactly once.
 */
class TombstoneGroupsTest {
    private static final String CHECKPOINT = ".checkpoint.parquet";
    private static final Duration RETENTION = Duration.ofDays(7);
    private static final Set<String> FEATURES = Set.of("deletionVectors", "v2Checkpoint");

    @TempDir Path root;
    private final Map<String, AddFile> live = new TreeMap<>();
    private final Map<FileKey, RemoveFile> tombstones = new HashMap<>();
    private final List<Action> pending = new ArrayList<>();
    private Instant now = Instant.now();
    private RawLog raw;
    private Metadata metadata;

    private void create(String policy, int files) {
        metadata = Metadata.of(RawLog.SCHEMA).withProperty("delta.checkpointPolicy", policy);
        raw = new RawLog(root).commit(new Protocol(3, 7, FEATURES, FEATURES), metadata);
        for (int i = 0; i < files; i++) {
            put(RawLog.add("f" + i));
        }
        commit();
    }

    private void put(AddFile file) {
        AddFile old = live.get(file.path());
        if (old != null && !old.key().equals(file.key())) {
            remove(old);
        }
        live.put(file.path(), file);
        tombstones.remove(file.key());
        pending.add(file);
    }

    private void remove(AddFile file) {
        live.remove(file.path(), file);
        RemoveFile tombstone = file.remove(now.toEpochMilli(), true);
        tombstones.put(file.key(), tombstone);
        pending.add(tombstone);
    }

    private void commit() {
        raw.commit(pending.stream());
        pending.clear();
    }

    private void set(String property, String value) {
        metadata = metadata.withProperty(property, value);
        raw.commit(metadata);
    }

    /** Gives the first files new vectors, which share a file as those of one commit do. */
    private void upsert(int files) {
        String vectors = "%020d".formatted(raw.version());
        int offset = 0;
        for (AddFile file : live.values().stream().limit(files).toList()) {
            put(
                    file.withDeletionVector(
                            new DeletionVectorDescriptor("u", vectors, ++offset, 9, 1)));
        }
        commit();
    }

    private void checkpoint() throws IOException {
        CheckpointTask.write(raw.open().update().state(), now);
    }

    /** Leaves a group of 40 tombstones, which one of 2 does not absorb. */
    private void createWithOneGroup(String policy) throws IOException {
        create(policy, 40);
        upsert(40);
        checkpoint();
    }

    @ParameterizedTest
    @CsvSource({"1, classic", "2, classic", "3, v2", "4, v2"})
    void randomHistoryLeavesEachTombstoneOnce(long seed, String policy) throws IOException {
        Random random = new Random(seed);
        create(policy, 30);
        List<AddFile> earlier = new ArrayList<>();
        for (int step = 0; step < 80; step++) {
            earlier.addAll(live.values());
            AddFile past = earlier.get(random.nextInt(earlier.size()));
            now = now.plus(Duration.ofHours(random.nextInt(10)));
            switch (random.nextInt(20)) {
                case 0, 1, 2 -> put(past);
                case 3, 4 -> remove(past);
                case 5 -> put(RawLog.add("new" + step));
                case 6 -> set("delta.checkpoint.writeStatsAsStruct", "" + random.nextBoolean());
                default -> upsert(1 + random.nextInt(1 + random.nextInt(30)));
            }
            commit();
            if (step % 2 == 1) {
                checkpoint();
                assertAgreesWithModel();
            }
        }
        raw.delete(0, raw.version() - 1);
        assertThat(filesInKernel()).containsExactlyInAnyOrderElementsOf(live.keySet());
        assertThat(storedTombstones().stream().flatMap(List::stream))
                .containsExactlyInAnyOrderElementsOf(
                        raw.open().update().tombstones().toList().stream()
                                .map(file -> file.path() + " " + file.deletionTimestamp())
                                .toList());
    }

    private void assertAgreesWithModel() throws IOException {
        Snapshot snapshot = raw.open().update();
        List<RemoveFile> stored = snapshot.tombstones().toList();
        long expiry = now.minus(RETENTION).toEpochMilli();
        assertThat(snapshot.getAllFiles()).containsExactlyInAnyOrderElementsOf(live.values());
        assertThat(Set.copyOf(stored))
                .hasSameSizeAs(stored)
                .allMatch(file -> file.equals(tombstones.get(file.key())))
                .allMatch(file -> file.removedAfter(expiry - RETENTION.toMillis() / 8))
                .filteredOn(file -> file.removedAfter(expiry))
                .hasSize(
                        (int)
                                tombstones.values().stream()
                                        .filter(file -> file.removedAfter(expiry))
                                        .count());
        int sidecars = sidecars().size();
        assertThat(Json.parseObject(Files.readString(raw.file("_last_checkpoint"))))
                .containsEntry(
                        "size",
                        2L + live.size() + stored.size() + (sidecars == 0 ? 0 : sidecars + 1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "v2"})
    void groupsMergeLikeTheDigitsOfACounter(String policy) throws IOException {
        create(policy, 5);
        for (int i = 0; i < 20; i++) {
            upsert(5);
            checkpoint();
        }
        assertThat(storedTombstones()).map(List::size).containsExactly(10, 25, 65);
    }

    @Test
    void oldSidecarIsNamedAgainAndNoScanOpensIt() throws IOException {
        createWithOneGroup("v2");
        Sidecar old = sidecars().get(1);
        upsert(2);
        checkpoint();
        assertThat(sidecars()).hasSize(3).contains(old);

        FaultyStorage storage = new FaultyStorage();
        assertThat(DeltaLog.forTable(storage.path(root)).update().getAllFiles()).hasSize(40);
        assertThat(storage.takeCalls())
                .filteredOn(call -> call.is(Op.OPEN, "_sidecars"))
                .hasSize(1);
    }

    @Test
    void sidecarOfACheckpointThatMayExpireIsCopied() throws IOException {
        createWithOneGroup("v2");
        Sidecar old = sidecars().get(1);
        now = now.plus(Duration.ofDays(1));
        set("delta.logRetentionDuration", "interval 1 day");
        upsert(2);
        checkpoint();

        assertThat(sidecars()).hasSize(3).doesNotContain(old);
        assertAgreesWithModel();
    }

    @Test
    void cleanupKeepsAnOldSidecarThatALaterCheckpointNames() throws IOException {
        createWithOneGroup("v2");
        List<Sidecar> old = sidecars();
        upsert(2);
        checkpoint();
        new LogCleanup().run(raw.open().update().state(), now.plus(Duration.ofDays(40)));

        assertThat(raw.versions(CHECKPOINT)).containsExactly(raw.version());
        assertThat(pathOf(old.get(0))).doesNotExist();
        assertThat(pathOf(old.get(1))).exists();
        assertAgreesWithModel();
    }

    @Test
    void scanSkipsADamagedGroupAndNoCheckpointPassesItOn() throws IOException {
        createWithOneGroup("classic");
        flipByteAfterLastGroup(-1);
        upsert(2);

        assertThat(raw.open().update().getAllFiles()).hasSize(40);
        assertThatThrownBy(this::checkpoint).hasMessageContaining("a row group fails its checksum");
        assertThat(raw.versions(CHECKPOINT)).hasSize(1);
    }

    @Test
    void groupWithADamagedNoteIsDecoded() throws IOException {
        createWithOneGroup("classic");
        flipByteAfterLastGroup(9);
        upsert(2);
        checkpoint();

        assertThat(storedTombstones()).map(List::size).containsExactly(42);
        assertAgreesWithModel();
    }

    @Test
    void changeOfPolicyKeepsTheTombstones() throws IOException {
        createWithOneGroup("classic");
        for (String policy : List.of("v2", "classic")) {
            set("delta.checkpointPolicy", policy);
            upsert(2);
            checkpoint();
            assertAgreesWithModel();
        }
    }

    @Test
    void tombstonesOfAJsonCheckpointAreCarriedOn() throws IOException {
        create("v2", 3);
        upsert(3);
        List<Action> all =
                new ArrayList<>(List.of(new Protocol(3, 7, FEATURES, FEATURES), metadata));
        all.addAll(live.values());
        all.addAll(tombstones.values());
        raw.write(LogPaths.prefix(2) + ".checkpoint." + UUID.randomUUID() + ".json", all.stream());
        raw.delete(0, 1);
        put(RawLog.add("f0"));
        commit();
        checkpoint();

        assertAgreesWithModel();
    }

    private void flipByteAfterLastGroup(int distance) throws IOException {
        Path file = raw.file(raw.version(), CHECKPOINT);
        byte[] bytes = Files.readAllBytes(file);
        try (ParquetFileReader reader = openInParquetJava(file)) {
            BlockMetaData last = reader.getRowGroups().get(reader.getRowGroups().size() - 1);
            bytes[(int) (last.getStartingPos() + last.getCompressedSize()) + distance] ^= 1;
        }
        Files.write(file, bytes);
    }

    private List<Sidecar> sidecars() {
        TableState state = raw.open().update().state();
        List<Checkpoint> all = LogListing.of(state.log()).checkpoints();
        return CheckpointReader.open(state.log(), all.get(all.size() - 1), action -> {}).sidecars();
    }

    private Path pathOf(Sidecar sidecar) {
        return raw.file("_sidecars").resolve(sidecar.location().name());
    }

    private static ParquetFileReader openInParquetJava(Path file) throws IOException {
        return ParquetFileReader.open(
                new LocalInputFile(file),
                HadoopReadOptions.builder(new Configuration(false))
                        .usePageChecksumVerification()
                        .build());
    }

    /** Returns the last checkpoint's groups of tombstones, as parquet-java reads them. */
    private List<List<String>> storedTombstones() throws IOException {
        List<Path> files = new ArrayList<>(List.of(raw.file(raw.version(), CHECKPOINT)));
        sidecars().forEach(sidecar -> files.add(pathOf(sidecar)));
        List<List<String>> groups = new ArrayList<>();
        for (Path file : files) {
            try (ParquetFileReader reader = openInParquetJava(file)) {
                MessageType schema = reader.getFileMetaData().getSchema();
                for (PageReadStore pages; (pages = reader.readNextRowGroup()) != null; ) {
                    groups.add(tombstonesIn(pages, schema));
                }
            }
        }
        groups.removeIf(List::isEmpty);
        return groups;
    }

    private static List<String> tombstonesIn(PageReadStore pages, MessageType schema) {
        RecordReader<Group> rows =
                new ColumnIOFactory()
                        .getColumnIO(schema)
                        .getRecordReader(pages, new GroupRecordConverter(schema));
        List<String> found = new ArrayList<>();
        for (long i = 0; i < pages.getRowCount(); i++) {
            Group row = rows.read();
            if (row.getFieldRepetitionCount("remove") > 0) {
                Group remove = row.getGroup("remove", 0);
                found.add(
                        remove.getString("path", 0) + " " + remove.getLong("deletionTimestamp", 0));
            }
        }
        assertThat((long) found.size()).as("tombstones of a group").isIn(0L, pages.getRowCount());
        return found;
    }

    private List<String> filesInKernel() {
        Engine engine = DefaultEngine.create(new Configuration());
        return Table.forPath(engine, root.toString())
                .getLatestSnapshot(engine)
                .getScanBuilder()
                .build()
                .getScanFiles(engine)
                .toInMemoryList()
                .stream()
                .flatMap(batch -> batch.getRows().toInMemoryList().stream())
                .map(
                        row ->
                                InternalScanFileUtils.getAddFileStatus(row)
                                        .getPath()
                                        .replaceAll(".*/", ""))
                .toList();
    }
}
