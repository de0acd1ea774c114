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
import io.deltaj.flink.sync.event.SyncEvent.RowChange;

import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Changes of one key that overtake each other, because it has moved to another partition. */
class MovedKeysTest {
    private static final SourceSchema NARROW = schema("id INT, v STRING", "id");
    private static final SourceSchema WIDE = schema("id BIGINT, v STRING", "id");

    @TempDir Path warehouse;
    private Mirrors sink;

    private Mirrors start(String... options) throws IOException {
        sink = new Mirrors(warehouse, options);
        return sink.apply(insert(NARROW, 0, "first").at(at(1)));
    }

    @AfterEach
    void close() throws IOException {
        sink.close();
    }

    @Test
    void insertIsLeftOutIfItsDeleteCameFirstUnderAWiderKey() throws IOException {
        SourceTable other = SourceTable.of("shop", "other");
        start().commit(delete(WIDE, 1L, null).at(at(9))).commit().evictSettled();

        sink.commit(
                insert(NARROW, 1, "deleted").at(at(5)),
                insert(NARROW, 2, "only late").at(at(6)),
                change(other, RowKind.INSERT, NARROW, 1, "a").at(at(5)));

        assertThat(sink.rows()).containsExactly("0, first", "2, only late");
        assertThat(sink.table(other).ids()).containsExactly(1);
        assertThat(sink.mirrorOf(ORDERS).skippedEvents()).isOne();
    }

    @Test
    void olderChangeIsLeftOutAfterTheTopicGainedPartitions() throws IOException {
        start().commit(update(NARROW, 0, "new").at(at(9)), update(NARROW, 0, "old").at(at(5)));

        assertThat(sink.rows()).containsExactly("0, new");
    }

    @Test
    void insertThatWaitedForItsKeysDeleteMayHaveALowerOffset() throws IOException {
        start().commit(
                        delete(NARROW, 0, null).at(at(9)),
                        insert(NARROW, 0, "waited").at(new SourcePosition(9, 8)));

        assertThat(sink.rows()).containsExactly("0, waited");
    }

    @Test
    void positionsOfMergedShardsAreNotCompared() throws IOException {
        SourceTable shard = SourceTable.of("shop2", "orders");
        start("sync.table-name", "shop.{table}")
                .commit(
                        delete(NARROW, 0, null).at(at(9)),
                        change(shard, RowKind.INSERT, NARROW, 0, "moved").at(at(5)));

        assertThat(sink.rows()).containsExactly("0, moved");
    }

    @Test
    void changesAfterARepeatAreAppliedAgain() throws IOException {
        RowChange second = update(NARROW, 0, "second").at(at(2));
        RowChange third = update(NARROW, 0, null).keeping(List.of("v")).at(at(3));
        start().commit(second, third);

        sink.commit(insert(NARROW, 0, "first").at(at(1)).asRepeated(), second, third);

        assertThat(sink.rows()).containsExactly("0, second");
    }

    @Test
    void orderOfTheTableRanksAnOlderChangeItself() throws IOException {
        start("sink.order-by", "v")
                .commit(update(NARROW, 0, "y").at(at(9)), update(NARROW, 0, "z").at(at(5)));

        assertThat(sink.rows()).containsExactly("0, z");
    }

    @Test
    void overtakenPutIsBadInputIfTheLaterOneNeededItsValues() throws IOException {
        start().apply(update(WIDE, 0L, null).keeping(List.of("v")).at(at(9)));
        RowChange older = update(NARROW, 0, "large").at(at(5));

        assertThatThrownBy(() -> sink.apply(older)).hasMessageContaining("which needed its values");
        assertThat(sink.commit(older.asRepeated()).rows()).containsExactly("0, first");
    }

    @Test
    void narrowKeyIsBadInputAfterARestoreUnlessItIsARepeatOrNewer() throws IOException {
        sink = start().apply(delete(WIDE, 1L, null).at(at(9)));
        sink.restore(sink.barrier());
        RowChange older = insert(NARROW, 1, "deleted").at(at(5));

        assertThatThrownBy(() -> sink.apply(older)).hasMessageContaining("no longer knows");
        sink.commit(
                older.asRepeated(),
                delete(WIDE, 1L, null).at(at(9)).asRepeated(),
                insert(WIDE, 2L, "wide and late").at(at(8)),
                insert(NARROW, 3, "narrowed again").at(at(10)));
        assertThat(sink.rows())
                .containsExactly("0, first", "2, wide and late", "3, narrowed again");
    }

    @Test
    void narrowKeyIsBadInputOnceLaterKeysAreForgotten() throws IOException {
        start();
        for (long id = 1; id < 20 * Mirrors.KEYS; id++) {
            sink.apply(delete(WIDE, id, null).at(at(10 + id)));
        }

        assertThatThrownBy(() -> sink.apply(insert(NARROW, 1, "deleted").at(at(5))))
                .hasMessageContaining("no longer knows");
    }

    private static SourcePosition at(long offset) {
        return new SourcePosition(offset, offset);
    }
}
