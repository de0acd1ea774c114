package io.deltaj;

import static org.assertj.core.api.Assertions.assertThat;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.type.Variants;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.offset.StoredOffset;
import io.deltaj.flink.source.DeltaOffset;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.stats.FileFilter;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.Damage;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.flink.types.variant.BinaryVariantInternalBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Each kind of file in a table's folder is damaged in turn, and the table read through it. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DamagedFilesTest {
    private static final StoredOffset OFFSET =
            new StoredOffset(
                    "table-id",
                    ReadCursor.commit(7)
                            .at(new FilePosition(FilePosition.Part.ADDITIONS, 5, "ø/a", 100, 42)));

    @TempDir Path root;

    /** Version 0 creates the table, 1 appends and 2 deletes by vector. */
    private Table create(String checkpointPolicy) {
        Table table =
                TestTables.create(
                        root,
                        "id INT NOT NULL, price DECIMAL(9,2), seen TIMESTAMP_LTZ(6),"
                                + " tags ARRAY<STRING>, part INT",
                        Map.of(
                                "delta.enableDeletionVectors", "true",
                                "delta.checkpoint.writeStatsAsStruct", "true",
                                "delta.checkpoint.writeStatsAsJson", "false",
                                "delta.checkpointPolicy", checkpointPolicy),
                        "part");
        Instant seen = Instant.parse("2025-01-31T10:00:00Z");
        table.append(
                Row.of(1, new BigDecimal("1.50"), seen, new String[] {"a", null}, 10),
                Row.of(2, null, null, null, 10),
                Row.of(3, new BigDecimal("-7.25"), seen, new String[0], 10));
        table.delete(row -> row.getField(0).equals(2));
        table.log().awaitMaintenance();
        return table;
    }

    private List<String> read() {
        Table table = TestTables.open(root);
        Snapshot snapshot = table.snapshot();
        FileFilter filter =
                FileFilter.of(snapshot.getMetadata(), Expressions.parse("price > 1 AND part = 10"));
        for (AddFile file : snapshot.getAllFiles()) {
            filter.mayMatch(file);
        }
        snapshot.tombstones().toList();
        return table.lines(snapshot);
    }

    private Path find(String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(file -> root.relativize(file).toString().matches(pattern))
                    .findFirst()
                    .orElseThrow();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "classic, part=10/.*parquet",
        "classic, deletion_vector.*",
        "classic, .*checkpoint.parquet",
        "v2, .*checkpoint.parquet",
        "v2, .*_sidecars/.*parquet"
    })
    void aFileWithChecksumsGivesTheSameRowsOrAnErrorThatNamesIt(String policy, String pattern)
            throws IOException {
        List<String> rows = create(policy).lines();
        new RawLog(root).checkpoint().delete(0, 1);
        Path file = find(pattern);

        new Damage(Files.readAllBytes(file), 1, 100)
                .feed(
                        bytes -> {
                            Files.write(file, bytes);
                            assertThat(read()).isEqualTo(rows);
                        },
                        DeltaException.class,
                        root.toString());
    }

    @ParameterizedTest
    @CsvSource({".*00.json", ".*02.json"})
    void aCommitIsReadOrGivesAnErrorThatNamesTheTable(String pattern) throws IOException {
        Table table = create("classic");
        Path file = find(pattern);

        new Damage(Files.readAllBytes(file), 2, 400)
                .feed(
                        bytes -> {
                            Files.write(file, bytes);
                            TestTables.open(table.path()).lines();
                        },
                        DeltaException.class,
                        root.toString());
    }

    @Test
    void aDeletionVectorWithEveryKindOfContainerIsReadOrRefused() {
        DeletionVector vector = DeletionVector.of(3, 70_000, 1L << 33);
        LongStream.range(200_000, 201_000).forEach(vector::add);
        byte[] sparse = vector.toBytes();
        LongStream.range(0, 5000).forEach(row -> vector.add(400_000 + 2 * row));

        for (byte[] sound : List.of(sparse, vector.toBytes())) {
            new Damage(sound, 3, 1000)
                    .feed(
                            bytes -> {
                                DeletionVector read = DeletionVector.fromBytes(bytes);
                                assertThat(DeletionVector.fromBytes(read.toBytes()))
                                        .isEqualTo(read);
                            },
                            IOException.class);
        }
    }

    @Test
    void anOffsetIsReadOrRefusedWithTheRightForm() {
        new Damage(OFFSET.toJson().getBytes(UTF_8), 4, 2000)
                .feed(
                        bytes -> {
                            DeltaOffset read = DeltaOffset.fromJson(new String(bytes, UTF_8));
                            assertThat(DeltaOffset.fromJson(read.toJson())).isEqualTo(read);
                        },
                        IllegalArgumentException.class,
                        "An offset is JSON such as");
    }

    @Test
    void aConsumerIsNeverLeftOutForItsDamagedFile() throws IOException {
        ConsumerStore store = new ConsumerStore(Storage.of(Map.of()), Location.of(root));
        store.write("job", OFFSET);
        Path file = find(".*job.json");

        new Damage(Files.readAllBytes(file), 5, 300)
                .feed(
                        bytes -> {
                            Files.write(file, bytes);
                            assertThat(store.list()).hasSize(1);
                        },
                        DeltaException.class,
                        file.toString(),
                        "sys.drop_consumer");
    }

    @Test
    void aVariantWhoseFieldsMustBeSortedIsReadOrRefused() throws IOException {
        BinaryVariant variant =
                BinaryVariantInternalBuilder.parseJson(
                        "[{\"a\":[1,{\"🙂\":{}}],\"🙂\":2,\"\uff21\":[[],[[]]]}]", false);
        byte[] value = Variants.value(variant);
        byte[] metadata = Variants.metadata(variant);

        new Damage(value, 6, 2000)
                .feed(bytes -> Variants.toFlink(bytes, metadata), DeltaException.class, "variant");
        new Damage(metadata, 7, 2000)
                .feed(
                        bytes -> Variants.toFlink(value.clone(), bytes),
                        DeltaException.class,
                        "variant");
    }
}
