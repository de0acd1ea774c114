package io.deltaj.flink.sync.mirror;

import static io.deltaj.flink.sync.mirror.Mirrors.ORDERS;
import static io.deltaj.flink.sync.mirror.Mirrors.change;
import static io.deltaj.flink.sync.mirror.Mirrors.insert;
import static io.deltaj.flink.sync.mirror.Mirrors.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** What a user is told of an event that a table refuses. */
class RefusedEventsTest {
    private static final SourceSchema KEYED = schema("id INT, v STRING", "id");
    private static final SyncEvent NEWER_ROW =
            insert(KEYED, 1, "a").at(new SourcePosition(9000, 9));
    private static final SyncEvent TRUNCATE =
            new SyncEvent.TruncateTable(ORDERS, new SourcePosition(5000, 5));
    private static final String ORIGIN =
            "The event is from shop.orders, at position 5 of its log (1970-01-01T00:00:05Z).";

    @TempDir Path warehouse;

    @Test
    void theOfferToRejectSaysHowTheTableWouldBeWrong() throws IOException {
        try (Mirrors sink = new Mirrors(warehouse)) {
            sink.restore(sink.apply(NEWER_ROW).barrier());

            assertThatThrownBy(() -> sink.apply(TRUNCATE))
                    .hasMessageContainingAll(
                            ORIGIN, "'reject'", "keeps rows that its source no longer has");
            assertThatThrownBy(() -> sink.apply(insert(KEYED, null, "b")))
                    .hasMessageContaining("differs from its source")
                    .hasMessageNotContaining("To keep such rows");
        }
    }

    @Test
    void aReasonNamesTheSourceAndThePosition() throws IOException {
        try (Mirrors sink = new Mirrors(warehouse, "sink.on-bad-row", "reject")) {
            sink.restore(sink.apply(NEWER_ROW).barrier());
            sink.commit(
                    TRUNCATE,
                    new SyncEvent.Unreadable(ORDERS, Map.of(), "it is cut off", "Mend it"),
                    new SyncEvent.Unreadable(
                            SourceTable.of("shop", "new"), Map.of(), "it is cut off", "Mend it"));

            assertThat(sink.rejected())
                    .anyMatch(it -> it.contains(ORIGIN) && it.contains("\"offset\":5"))
                    .contains(
                            "UNREADABLE: it is cut off. Mend it. The event is from shop.orders. ? {}");
            sink.commit(insert(KEYED, null, "b").at(new SourcePosition(5001, 10)));
            assertThat(sink.rejected())
                    .anyMatch(
                            it ->
                                    it.startsWith("KEY")
                                            && it.contains("from shop.orders, at position 10"));
            assertThat(sink.strays())
                    .containsExactly(
                            "UNREADABLE: Table shop.new: it is cut off. Mend it. The event is from shop.new. ? {}");
        }
    }

    @Test
    void aSourceWithAnotherKeyIsNotMergedAndLeavesNoTrace() throws IOException {
        try (Mirrors sink = new Mirrors(warehouse, "sync.table-name", "ods.pg_{table}")) {
            SyncEvent other =
                    change(
                            SourceTable.of("sales", "orders"),
                            RowKind.INSERT,
                            schema("code INT", "code"),
                            1);
            sink.apply(insert(KEYED, 1, "a"));

            assertThatThrownBy(() -> sink.apply(other))
                    .hasMessageContainingAll(
                            "mirrors shop.orders", "merge sales.orders", "Add {db} or {schema}");
            assertThat(sink.commit(new SyncEvent.TruncateTable(ORDERS)).rows()).isEmpty();
        }
    }

    @Test
    void noTableGetsBothDeletionVectorsAndAColumnThatSparkNeedsForThem() throws IOException {
        try (Mirrors sink = new Mirrors(warehouse)) {
            String columns = "id INT, _metadata STRING";
            SyncEvent keyed = insert(schema(columns, "id"), 1, "a");
            String refusal = "cannot have a column `_metadata`";

            assertThatThrownBy(() -> sink.apply(keyed)).hasMessageContaining(refusal);
            sink.apply(insert(KEYED, 1, "a"));
            assertThatThrownBy(() -> sink.apply(keyed)).hasMessageContaining(refusal);
            assertThatThrownBy(
                            () -> sink.apply(new SyncEvent.RenameColumn(ORDERS, "v", "_metadata")))
                    .hasMessageContaining(refusal);

            SourceTable log = SourceTable.of("shop", "log");
            sink.commit(change(log, RowKind.INSERT, schema(columns), 1, "a"));
            assertThat(sink.table(log).ids()).containsExactly(1);
            assertThat(sink.table(log).snapshot().getProtocol().toString())
                    .contains("columnMapping")
                    .doesNotContain("deletionVectors");
        }
    }
}
