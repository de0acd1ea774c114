package io.deltaj.flink.sync.mirror;

import static io.deltaj.flink.sync.mirror.Mirrors.ORDERS;
import static io.deltaj.flink.sync.mirror.Mirrors.insert;
import static io.deltaj.flink.sync.mirror.Mirrors.schema;
import static io.deltaj.flink.sync.mirror.Mirrors.update;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent.TruncateTable;
import io.deltaj.testing.Await;
import io.deltaj.testing.Sql;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;

/** Jobs that read a mirror while it gains a column with a default, and is truncated. */
@Timeout(180)
class MirrorReadersTest {
    private static final SourceSchema OLD = schema("id INT, v STRING", "id");
    private static final SourceSchema PLAIN = schema("id INT, v STRING, n INT", "id");
    private static final SourceSchema NEW = PLAIN.withDefaults(insert(PLAIN, null, null, 7).row());
    private static final String ORDERS_TABLE =
            "shop.orders /*+ OPTIONS('scan.poll-interval' = '10 ms') */";

    @TempDir Path warehouse;

    @Test
    void aLookupJoinFollows() throws IOException {
        try (Mirrors sink = new Mirrors(warehouse).commit(insert(OLD, 1, "a"));
                Sql.Running join =
                        Sql.streaming(warehouse)
                                .run(
                                        "CREATE TEMPORARY TABLE ticks (id INT, pt AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '200', 'fields.id.min' = '1', 'fields.id.max' = '2')")
                                .follow(
                                        "SELECT p.id, d.v FROM ticks p LEFT JOIN %s FOR SYSTEM_TIME AS OF p.pt AS d ON p.id = d.id",
                                        ORDERS_TABLE)) {
            Await.until("the first row shows", () -> join.take(20).contains("1, a"));
            sink.commit(insert(NEW, 2, "b", 2));
            Await.until("the wider row shows", () -> join.take(20).contains("2, b"));
            Await.until("the rewritten row stays", () -> join.take(20).contains("1, a"));
            sink.commit(new TruncateTable(ORDERS), insert(NEW, 2, "c", 2));
            Await.until("the reload shows", () -> join.take(20).contains("2, c"));
            Await.until("the truncate shows", () -> join.take(20).contains("1, null"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"false", "true"})
    void aChangelogFollows(String feed) throws IOException {
        try (Mirrors sink =
                        new Mirrors(warehouse, "delta.enableChangeDataFeed", feed)
                                .commit(insert(OLD, 1, "a"));
                Sql.Running changes =
                        Sql.streaming(warehouse)
                                .set("parallelism.default", "1")
                                .follow("SELECT * FROM %s", ORDERS_TABLE)) {
            assertThat(changes.take(1)).containsExactly("1, a");
            sink.commit(insert(NEW, 2, "b", 2))
                    .commit(update(NEW, 2, "c", 2))
                    .commit(new TruncateTable(ORDERS), insert(NEW, 3, "d", 3));

            assertThat(changes.take(5))
                    .containsExactly("-U 1, a", "+U 1, a", "2, b", "-U 2, b", "+U 2, c");
            assertThat(changes.take(2)).containsExactlyInAnyOrder("-D 1, a", "-D 2, c");
            assertThat(changes.take(1)).containsExactly("3, d");
        }
    }
}
