package io.deltaj.flink.sink.committable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Damage;

import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The files read here stand for users' savepoints. They are never written again. */
class SinkSerializersTest {
    private static final StructType SCHEMA =
            StructType.of().add("id", PrimitiveType.LONG).add("città", PrimitiveType.STRING);
    private static final Metadata METADATA =
            Metadata.of(SCHEMA, List.of("città"), Map.of("delta.enableDeletionVectors", "true"))
                    .withId("table-id")
                    .withCreatedTime(1L);
    private static final AddFile FILE =
            AddFile.of("citt%C3%A0=a/part-0.parquet", Map.of("città", "a"), 512, 2)
                    .withStats("{\"numRecords\":3}")
                    .withDeletionVector(
                            new DeletionVectorDescriptor("u", "ab^-aqEH.-t@S}K{vb[*k^", 1, 34, 1));
    private static final Flush FLUSH =
            new Flush(
                    new WrittenLayout(METADATA, SCHEMA, true),
                    7,
                    new WriteResult.Undecoded(
                            List.of(FILE), List.of("_deltaj/keys"), new byte[] {1, 2}));
    private static final Flush EMPTY =
            new Flush(
                    new WrittenLayout(METADATA, StructType.of(SCHEMA.get(0)), false),
                    8,
                    new WriteResult.Appended(List.of()));
    private static final long FIRST = TxnVersions.next(TxnVersions.NONE, 0xabc);
    private static final long SECOND = TxnVersions.next(FIRST, 0xdef);

    @Test
    void writerResultOfVersion1IsRead() throws IOException {
        assertReads("flush-v1.bin", SinkSerializers.FLUSH, FLUSH);
    }

    @Test
    void committableOfVersion1IsRead() throws IOException {
        assertReads(
                "committable-v1.bin",
                SinkSerializers.COMMITTABLE,
                new Committable(
                        "table-id",
                        "app-id",
                        FIRST,
                        SECOND,
                        8,
                        12,
                        "upsert",
                        List.of(FLUSH, EMPTY, FLUSH)));
    }

    @Test
    void aggregatorStateOfVersion1IsRead() throws IOException {
        assertReads(
                "aggregator-v1.bin",
                SinkSerializers.AGGREGATOR,
                new AggregatorState(
                        "table-id", "app-id", SECOND, FIRST, 8, true, false, List.of(FLUSH)));
    }

    @Test
    void everyKindOfResultKeepsItsType() throws IOException {
        AddCdcFile changes = AddCdcFile.of("_change_data/cdc-0.parquet", Map.of(), 64);
        for (WriteResult result :
                List.of(
                        new WriteResult.Appended(List.of(FILE)),
                        new WriteResult.Upserted(List.of(FILE), List.of("_deltaj/keys")),
                        new WriteResult.Edited(
                                List.of(),
                                List.of(FILE, FILE),
                                List.of(FILE),
                                List.of(changes),
                                5,
                                3))) {
            assertThat(stored(result)).isEqualTo(result);
        }
    }

    @Test
    void upsertWithoutDeletesIsStillAnUpsertToItsCommitter() throws IOException {
        WriteResult puts = new WriteResult.Upserted(List.of(FILE), List.of());
        assertThat(WriteResult.Upserted.of(stored(puts))).isEqualTo(puts);
    }

    private static WriteResult stored(WriteResult result) throws IOException {
        byte[] bytes = SinkSerializers.FLUSH.serialize(new Flush(FLUSH.layout(), 0, result));
        return SinkSerializers.FLUSH
                .deserialize(SinkSerializers.FLUSH.getVersion(), bytes)
                .result();
    }

    @Test
    void damagedStateIsRefusedOrKeepsItsNumberOfFiles() throws IOException {
        assertSurvives("flush-v1.bin", SinkSerializers.FLUSH, List::of, 1);
        assertSurvives("committable-v1.bin", SinkSerializers.COMMITTABLE, Committable::flushes, 2);
        assertSurvives("aggregator-v1.bin", SinkSerializers.AGGREGATOR, AggregatorState::held, 1);
    }

    private <T> void assertSurvives(
            String file,
            SimpleVersionedSerializer<T> format,
            Function<T, List<Flush>> flushes,
            int files)
            throws IOException {
        try (InputStream stored = getClass().getResourceAsStream(file)) {
            new Damage(stored.readAllBytes(), 1, 1000)
                    .feed(
                            bytes ->
                                    assertThat(flushes.apply(format.deserialize(1, bytes)))
                                            .flatMap(flush -> flush.result().files())
                                            .hasSize(files),
                            IOException.class,
                            "of a deltaj sink is damaged",
                            "another checkpoint");
        }
    }

    @Test
    void stateOfALaterReleaseIsRefused() {
        assertThatThrownBy(() -> SinkSerializers.AGGREGATOR.deserialize(2, new byte[0]))
                .hasMessageContaining("format version 2");
    }

    @Test
    void wideSchemaIsRestoredAndStoredOnceForAllWriters() throws IOException {
        StructType wide =
                new StructType(
                        IntStream.range(0, 3000)
                                .mapToObj(
                                        i ->
                                                new StructField(
                                                        "c".repeat(100) + i,
                                                        PrimitiveType.STRING,
                                                        true))
                                .toList());
        Flush flush =
                new Flush(
                        new WrittenLayout(Metadata.of(wide), wide, false),
                        0,
                        new WriteResult.Appended(List.of(FILE)));

        byte[] bytes =
                SinkSerializers.COMMITTABLE.serialize(
                        new Committable(
                                "t",
                                "a",
                                FIRST,
                                SECOND,
                                0,
                                1,
                                "append",
                                Collections.nCopies(50, flush)));

        assertThat(bytes.length).isLessThan(2 * SinkSerializers.FLUSH.serialize(flush).length);
        assertThat(SinkSerializers.COMMITTABLE.deserialize(1, bytes).flushes().get(49).layout())
                .isEqualTo(flush.layout());
    }

    private <T> void assertReads(String file, SimpleVersionedSerializer<T> format, T expected)
            throws IOException {
        try (InputStream stored = getClass().getResourceAsStream(file)) {
            assertThat(format.deserialize(1, stored.readAllBytes()))
                    .usingRecursiveComparison()
                    .withEqualsForType(Metadata::equals, Metadata.class)
                    .isEqualTo(expected);
        }
        assertThat(format.deserialize(format.getVersion(), format.serialize(expected)))
                .usingRecursiveComparison()
                .withEqualsForType(Metadata::equals, Metadata.class)
                .isEqualTo(expected);
    }
}
