package io.deltaj.flink.sync.mirror;

import static io.deltaj.flink.sync.mirror.Mirrors.ORDERS;
import static io.deltaj.flink.sync.mirror.Mirrors.change;
import static io.deltaj.flink.sync.mirror.Mirrors.delete;
import static io.deltaj.flink.sync.mirror.Mirrors.insert;
import static io.deltaj.flink.sync.mirror.Mirrors.schema;
import static io.deltaj.flink.sync.mirror.Mirrors.update;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.event.SyncEvent.RenameColumn;
import io.deltaj.flink.sync.event.SyncEvent.TruncateTable;
import io.deltaj.testing.SyncDriver;

import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Events of one table that overtake each other, as those of several Kafka partitions do. */
class SeveralPartitionsTest {
    private static final SourceSchema KEYED = schema("id INT, v STRING", "id");
    private static final SourceSchema PLAIN = schema("id INT, v STRING");
    private static final String TOO_LATE = "got a truncate after rows that follow it";

    @TempDir Path warehouse;
    private Mirrors sink;

    private Mirrors start(String... options) {
        sink = new Mirrors(warehouse, options);
        return sink;
    }

    @AfterEach
    void close() throws IOException {
        sink.close();
    }

    @Test
    void rowsThatATruncateOvertookAreSkipped() throws IOException {
        start().commit(insert(KEYED, 1, "a").at(at(1)), truncate(5));
        sink.commit().evictSettled();

        sink.commit(
                insert(KEYED, 3, "new").at(at(6)), insert(KEYED, 2, "old").at(at(2)), truncate(5));

        assertThat(sink.rows()).containsExactly("3, new");
        assertThat(sink.mirrorOf(ORDERS).skippedEvents()).isEqualTo(2);
    }

    @Test
    void rowThatATruncateWaitedForStaysDeletedWhenBothAreSentAgain() throws IOException {
        SyncEvent awaited = insert(KEYED, 1, "old").at(new SourcePosition(6, 4));
        SyncEvent newer = insert(KEYED, 2, "new").at(at(6));
        sink = start().apply(awaited, truncate(5), newer);
        sink.restore(sink.barrier());

        sink.commit(awaited, truncate(5), newer);

        assertThat(sink.rows()).containsExactly("2, new");
    }

    @Test
    void truncateBeforeTheFirstRowCountsAfterARestore() throws IOException {
        SourceSchema source = KEYED.partitionedBy("v");
        SyncDriver.Checkpoint truncated =
                start("delta.dataSkippingStatsColumns", "id").apply(truncate(5)).barrier();
        sink.restore(truncated);
        sink.apply(insert(source, 2, "old").at(at(2))).restore(truncated);

        sink.commit(insert(source, 2, "old").at(at(2)), insert(source, 3, "new").at(at(6)))
                .commit(update(source, 3, "newer").at(at(7)), insert(source, 4, "old").at(at(3)));

        assertThat(sink.rows()).containsExactly("3, newer");
        assertThat(sink.orders().snapshot().getMetadata().partitionColumns()).containsExactly("v");
    }

    @Test
    void firstRowAfterATruncateMayNeedAnotherProtocol() throws IOException {
        start("delta.enableDeletionVectors", "false", "delta.enableTypeWidening", "false")
                .commit(truncate(5))
                .commit(insert(schema("id INT, ts TIMESTAMP(6)"), 1, null).at(at(6)));

        assertThat(sink.rows()).containsExactly("1, null");
    }

    @ParameterizedTest
    @CsvSource({"replace,''", "partial,''", "first,''", "replace,n"})
    void lateTruncateLeavesExactlyTheNewerRowsUnderEachRule(String merge, String order)
            throws IOException {
        SourceSchema source = schema("id INT, v STRING, n INT", "id");
        start("sink.merge", merge, "sink.order-by", order)
                .commit(
                        insert(source, 1, "old", 9).at(at(1)),
                        insert(source, 2, "old", 9).at(at(2)),
                        insert(source, 1, null, 1).at(at(6)))
                .commit(
                        insert(source, 3, "new", 1).at(at(7)),
                        insert(source, 4, "old", 9).at(at(3)),
                        insert(source, 5, "new", 1).at(at(8)),
                        delete(source, 5, null, 2).at(at(9)),
                        truncate(5),
                        insert(source, 6, "old", 9).at(at(4)));

        assertThat(sink.rows()).containsExactly("1, null, 1", "3, new, 1");
    }

    @Test
    void lateTruncatesSpareAReloadWithoutAKeyAndAcrossANewColumn() throws IOException {
        SourceSchema wider = schema("id BIGINT, v STRING, n INT");
        start().apply(insert(PLAIN, -1, "old").at(at(1)), insert(PLAIN, -2, "between").at(at(6)));
        for (int id = 0; id < 1000; id++) {
            sink.apply(insert(PLAIN, id, "new").at(at(10 + id)));
        }

        sink.commit(insert(wider, 1000L, "new", 1).at(at(2000)), truncate(5));
        assertThat(sink.rows()).hasSize(1002).contains("-2, between, null", "1000, new, 1");

        sink.commit(truncate(9));
        assertThat(sink.orders().rows().stream().map(row -> (int) (long) row.getFieldAs(0)))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.rangeClosed(0, 1000).boxed().toList());
    }

    @Test
    void lateTruncateKeepsUnchangedValuesAndRejectsNoRowTwice() throws IOException {
        start("sink.on-bad-row", "reject")
                .commit(insert(KEYED, 1, "old").at(at(1)), insert(KEYED, 2, "large").at(at(6)))
                .commit(
                        update(KEYED, 2, null).keeping(List.of("v")).at(at(7)),
                        insert(KEYED, null, "bad").at(at(8)),
                        truncate(5));

        assertThat(sink.rows()).containsExactly("2, large");
        assertThat(sink.rejected()).hasSize(1);
    }

    @Test
    void lateTruncateSparesTheUncommittedRowsOfAMirrorThatWasClosed() throws IOException {
        start().apply(insert(KEYED, 1, "old").at(at(1)), insert(KEYED, 2, "new").at(at(9)))
                .barrier();
        assertThat(sink.mirrorOf(ORDERS).isSettled()).isTrue();
        sink.evictSettled();

        sink.commit(truncate(5));

        assertThat(sink.rows()).containsExactly("2, new");
    }

    @Test
    void lateTruncateIsRefusedAfterARestore() throws IOException {
        sink = start();
        sink.restore(sink.apply(insert(KEYED, 1, "a").at(at(9))).barrier());
        sink.apply(insert(KEYED, 2, "b").at(at(10)));

        assertThatThrownBy(() -> sink.apply(truncate(5))).hasMessageContaining(TOO_LATE);
    }

    @Test
    void lateTruncateIsRefusedOnceOtherTablesHaveOverwrittenItsRows() throws IOException {
        SourceTable busy = SourceTable.of("shop", "busy");
        start().commit(insert(KEYED, 1, "a").at(at(9)));
        for (int id = 0; id < 4; id++) {
            String text = "x".repeat(Mirrors.RING_BYTES / 3);
            sink.apply(change(busy, RowKind.INSERT, PLAIN, id, text).at(at(10 + id)));
        }

        assertThatThrownBy(() -> sink.apply(truncate(5))).hasMessageContaining(TOO_LATE);
        sink.commit(new TruncateTable(busy, at(12)));
        assertThat(sink.table(busy).ids()).containsExactly(3);
    }

    @Test
    void lateTruncateIsRefusedAcrossWhatCannotBeRepeated() throws IOException {
        start("sink.on-bad-row", "reject")
                .apply(insert(KEYED, 1, "a").at(at(10)), insert(KEYED, 2, "snapshot"), truncate(9))
                .apply(change(ORDERS, RowKind.UPDATE_BEFORE, KEYED, 1, "a").at(at(20)))
                .apply(update(schema("id INT, v INT", "id"), 1, 1).at(at(20)), truncate(19))
                .apply(insert(KEYED, 3, "c").at(at(30)), new RenameColumn(ORDERS, "v", "w"))
                .commit(truncate(29));

        assertThat(sink.rows()).containsExactly("1, a", "2, snapshot", "3, c");
        assertThat(sink.rejected()).filteredOn(it -> it.contains(TOO_LATE)).hasSize(3);
    }

    @Test
    void ringSparesTheBytesThatAreBeingRead() throws IOException {
        start();
        try (RowRing ring = new RowRing(warehouse, 4)) {
            long address = ring.append(new byte[] {1, 2, 3}, 3);
            assertThat(ring.pin(address)).isTrue();
            assertThat(ring.append(new byte[2], 2)).isEqualTo(RowRing.NOWHERE);
            assertThat(ring.read(address, 3)).containsExactly(1, 2, 3);

            ring.unpin(address);
            assertThat(ring.append(new byte[2], 2)).isEqualTo(4);
            assertThat(ring.pin(address)).isFalse();
        }
    }

    @Test
    void olderRowGetsTheDefaultOfAColumnThatOvertookIt() throws IOException {
        LocalDateTime noon = LocalDateTime.parse("2020-01-01T12:00");
        SourceSchema plain = schema("id INT, v STRING, ts TIMESTAMP(3), s STRING", "id");
        SourceSchema added = plain.withDefaults(insert(plain, 0, null, noon, "text").row());
        start().commit(insert(KEYED, 1, "a").at(at(1)))
                .apply(insert(added, 2, "b", null, null).at(at(5)), insert(KEYED, 3, "c").at(at(2)))
                .restore(sink.barrier());

        sink.commit(
                update(KEYED, 1, "d").at(at(3)),
                insert(KEYED, 4, "after they were dropped").at(at(9)));

        assertThat(sink.rows())
                .containsExactly(
                        "1, d, " + noon + ", text",
                        "2, b, null, null",
                        "3, c, " + noon + ", text",
                        "4, after they were dropped, null, null");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void olderRowGetsADefaultOfTheRowThatCreatedTheTable(boolean afterTruncate) throws IOException {
        SourceSchema plain = schema("id INT, v STRING, s STRING", "id").hidingRenames();
        SourceSchema newer = plain.withDefaults(insert(plain, null, null, "text").row());
        SourceSchema maybeRenamed = schema("id INT, v STRING, t STRING", "id").hidingRenames();
        start().apply(afterTruncate ? new SyncEvent[] {truncate(1)} : new SyncEvent[0]);
        sink.restore(sink.apply(insert(newer, 1, "a", null).at(at(5))).barrier());

        sink.commit(insert(KEYED, 2, "b").at(at(3)), insert(maybeRenamed, 3, "c", "own").at(at(2)));

        assertThat(sink.rows())
                .containsExactly("1, a, null, null", "2, b, text, null", "3, c, null, own");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void anyInterleavingOfThreePartitionsGivesTheSourcesRows(int seed) throws IOException {
        Random random = new Random(seed);
        List<Deque<SyncEvent>> partitions =
                Stream.<Deque<SyncEvent>>generate(ArrayDeque::new)
                        .limit(3)
                        .collect(Collectors.toList());
        Map<Integer, String> source = new HashMap<>();
        for (int offset = 1; offset <= 60; offset++) {
            int id = random.nextInt(12);
            int choice = random.nextInt(20);
            SyncEvent event;
            if (choice == 0) {
                source.clear();
                event = truncate(offset);
            } else if (!source.containsKey(id)) {
                source.put(id, "v" + offset);
                event = insert(KEYED, id, source.get(id)).at(at(offset));
            } else if (choice < 8) {
                source.remove(id);
                event = delete(KEYED, id, null).at(at(offset));
            } else if (choice < 14) {
                event = update(KEYED, id, null).keeping(List.of("v")).at(at(offset));
            } else {
                source.put(id, "v" + offset);
                event = update(KEYED, id, source.get(id)).at(at(offset));
            }
            partitions.get(id % 3).add(event);
        }

        start("delta.enableChangeDataFeed", "true");
        while (!partitions.isEmpty()) {
            Deque<SyncEvent> next = partitions.get(random.nextInt(partitions.size()));
            for (int batch = random.nextInt(10); batch > 0 && !next.isEmpty(); batch--) {
                sink.apply(next.remove());
            }
            partitions.removeIf(Deque::isEmpty);
            switch (random.nextInt(6)) {
                case 0 -> sink.commit();
                case 1 -> sink.barrier();
                case 2 -> sink.mirrorOf(ORDERS).closeFiles();
                default -> {}
            }
            if (random.nextInt(8) == 0) {
                sink.barrier();
                sink.evictSettled();
            }
        }

        assertThat(sink.commit().rows())
                .containsExactlyInAnyOrderElementsOf(
                        source.entrySet().stream()
                                .map(row -> row.getKey() + ", " + row.getValue())
                                .toList());
    }

    private static SyncEvent truncate(long offset) {
        return new TruncateTable(ORDERS, at(offset));
    }

    private static SourcePosition at(long offset) {
        return new SourcePosition(offset, offset);
    }
}
