package io.deltaj.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.delta.kernel.Table;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.ScanImpl;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.util.VectorUtils;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.replay.FileTotals;
import io.deltaj.log.replay.VersionChecksum;
import io.deltaj.testing.RawLog;

import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Random histories must give the same snapshot in deltaj, in Delta Kernel and in a plain map. */
class KernelAgreementTest {
    private static final Engine ENGINE = DefaultEngine.create(new Configuration());
    private static final int VERSIONS = 24;
    private static final List<String> NAMES = List.of("a", "b", "c");

    @TempDir Path root;
    private final Map<String, AddFile> live = new TreeMap<>();
    private Random random;
    private Metadata metadata;

    @ParameterizedTest
    @CsvSource({
        "1, none",
        "2, none",
        "3, classic",
        "4, classic",
        "5, v2",
        "6, struct",
        "7, kernel"
    })
    void randomHistory(long seed, String checkpoints) throws Exception {
        random = new Random(seed);
        RawLog raw = create(checkpoints);
        DeltaLog following = raw.open();
        for (int version = 1; version <= VERSIONS; version++) {
            raw.commit(randomActions().stream());
            if (checkpoints.equals("kernel") && version % 7 == 0) {
                Table.forPath(ENGINE, root.toString()).checkpoint(ENGINE, version);
            } else if (!checkpoints.equals("none") && !checkpoints.equals("kernel")) {
                following.afterCommit(version);
                following.awaitMaintenance();
                long bytes = live.values().stream().mapToLong(AddFile::size).sum();
                assertThat(VersionChecksum.read(following.update().state()))
                        .hasValue(new FileTotals(live.size(), bytes));
            }
            List<String> expected =
                    live.values().stream().map(KernelAgreementTest::describe).toList();
            assertThat(following.update().getAllFiles())
                    .map(KernelAgreementTest::describe)
                    .containsExactlyInAnyOrderElementsOf(expected);
            if (version % 8 == 0) {
                assertThat(describe(raw.open().update()))
                        .isEqualTo(describe(following.snapshot()))
                        .isEqualTo(kernel(version));
            }
        }
        if (!checkpoints.equals("none")) {
            Set<String> before = describe(following.snapshot());
            raw.delete(0, 20);
            assertThat(kernel(VERSIONS)).isEqualTo(before).isEqualTo(describe(raw.open().update()));
        }
    }

    private RawLog create(String checkpoints) {
        Set<String> readers = new TreeSet<>(Set.of("deletionVectors"));
        Map<String, String> properties = new HashMap<>(Map.of("delta.checkpointInterval", "7"));
        if (checkpoints.equals("v2")) {
            readers.add("v2Checkpoint");
            properties.put("delta.checkpointPolicy", "v2");
        }
        properties.put(
                "delta.checkpoint.writeStatsAsStruct",
                String.valueOf(checkpoints.equals("struct")));
        Set<String> writers = new TreeSet<>(readers);
        writers.add("domainMetadata");
        metadata = Metadata.of(RawLog.SCHEMA, List.of("city"), properties);
        return new RawLog(root).commit(new Protocol(3, 7, readers, writers), metadata);
    }

    private List<Action> randomActions() {
        List<Action> actions = new ArrayList<>();
        long now = System.currentTimeMillis();
        random.ints(0, 15)
                .distinct()
                .limit(random.nextInt(6))
                .forEach(
                        id -> {
                            String path = "dir%20" + id % 2 + "/f" + id;
                            AddFile old = live.get(path);
                            AddFile next = randomFile(path, id);
                            if (random.nextInt(3) == 0) {
                                live.remove(path);
                                actions.add((old == null ? next : old).remove(now, true));
                            } else {
                                live.put(path, next);
                                actions.add(next);
                                if (old != null && !old.key().equals(next.key())) {
                                    actions.add(old.remove(now, true));
                                }
                            }
                        });
        String name = NAMES.get(random.nextInt(NAMES.size()));
        switch (random.nextInt(4)) {
            case 0 -> actions.add(SetTransaction.of(name, random.nextInt(100)));
            case 1 ->
                    actions.add(
                            new DomainMetadata(
                                    name, "v" + random.nextInt(100), random.nextInt(3) == 0));
            case 2 -> {
                metadata = metadata.withProperty(name, "v" + random.nextInt(100));
                actions.add(metadata);
            }
            default -> {}
        }
        Collections.shuffle(actions, random);
        return actions;
    }

    private AddFile randomFile(String path, int id) {
        int vector = random.nextInt(3);
        return AddFile.of(
                        path,
                        Collections.singletonMap(
                                "city", Arrays.asList("Oslo", "Zürich", null).get(id % 3)),
                        1 + random.nextInt(1000),
                        id)
                .withStats(
                        random.nextBoolean() ? null : "{\"numRecords\":" + random.nextInt(50) + "}")
                .withDeletionVector(
                        vector == 0
                                ? null
                                : new DeletionVectorDescriptor(
                                        "u", "vBn[lx{q8@P<9BNH/isA", vector, 36, vector));
    }

    private static String describe(AddFile file) {
        DeletionVectorDescriptor vector = file.deletionVector();
        return Arrays.asList(
                        file.path(),
                        file.partitionValues(),
                        file.size(),
                        file.modificationTime(),
                        file.stats(),
                        vector == null ? null : vector.offset())
                .toString();
    }

    private static Set<String> describe(Snapshot snapshot) {
        Set<String> facts = new TreeSet<>();
        snapshot.getAllFiles().forEach(file -> assertThat(facts.add(describe(file))).isTrue());
        snapshot.transactions()
                .forEach((name, entry) -> facts.add("txn " + name + entry.version()));
        snapshot.domainMetadata()
                .forEach((name, entry) -> facts.add("domain " + name + entry.configuration()));
        facts.add(new TreeMap<>(snapshot.getMetadata().configuration()).toString());
        facts.add(snapshot.getProtocol().writerFeatures().toString());
        return facts;
    }

    private Set<String> kernel(long version) throws Exception {
        SnapshotImpl snapshot =
                (SnapshotImpl)
                        Table.forPath(ENGINE, root.toString())
                                .getSnapshotAsOfVersion(ENGINE, version);
        Set<String> facts = new TreeSet<>();
        try (var batches =
                ((ScanImpl) snapshot.getScanBuilder().build()).getScanFiles(ENGINE, true)) {
            while (batches.hasNext()) {
                FilteredColumnarBatch batch = batches.next();
                for (Row row : batch.getRows().toInMemoryList()) {
                    var file = new io.delta.kernel.internal.actions.AddFile(row.getStruct(0));
                    facts.add(
                            Arrays.asList(
                                            file.getPath(),
                                            VectorUtils.toJavaMap(file.getPartitionValues()),
                                            file.getSize(),
                                            file.getModificationTime(),
                                            file.getStatsJson().orElse(null),
                                            file.getDeletionVector()
                                                    .flatMap(vector -> vector.getOffset())
                                                    .orElse(null))
                                    .toString());
                }
            }
        }
        for (String name : NAMES) {
            snapshot.getLatestTransactionVersion(ENGINE, name)
                    .ifPresent(value -> facts.add("txn " + name + value));
            snapshot.getDomainMetadata(name)
                    .ifPresent(value -> facts.add("domain " + name + value));
        }
        facts.add(new TreeMap<>(snapshot.getMetadata().getConfiguration()).toString());
        facts.add(new TreeSet<>(snapshot.getProtocol().getWriterFeatures()).toString());
        return facts;
    }
}
