package io.deltaj.flink.sync.mirror;

import static io.deltaj.flink.sync.mirror.Mirrors.ORDERS;
import static io.deltaj.flink.sync.mirror.Mirrors.delete;
import static io.deltaj.flink.sync.mirror.Mirrors.insert;
import static io.deltaj.flink.sync.mirror.Mirrors.schema;
import static io.deltaj.flink.sync.mirror.Mirrors.update;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Columns that a change leaves out keep their values while the table's definition changes. */
class UnchangedColumnsTest {
    private static final SourceSchema PLAIN = schema("id INT, body STRING, n INT", "id");

    private Mirrors sink;

    @BeforeEach
    void storeTwoRows(@TempDir Path warehouse) throws IOException {
        sink = new Mirrors(warehouse, "sink.on-bad-row", "reject");
        sink.commit(insert(PLAIN, 1, "one", 0), insert(PLAIN, 2, "two", 0));
    }

    @AfterEach
    void stop() throws IOException {
        sink.close();
    }

    private static SourcePosition at(long offset) {
        return new SourcePosition(0, offset);
    }

    private static SyncEvent keeping(String column, SyncEvent.RowChange row, long offset) {
        return row.keeping(List.of(column)).at(at(offset));
    }

    @Test
    void valuesStayThroughAlterationsThatARestoreCommits() throws IOException {
        SourceSchema wider = schema("id BIGINT, body STRING, n BIGINT, more INT", "id");
        SourceSchema renamed = schema("id BIGINT, text STRING, more INT", "id");

        sink.apply(
                keeping("body", update(PLAIN, 1, null, 1), 1),
                keeping("body", update(wider, 1L, null, 2L, 2), 2),
                insert(wider, 3L, "three", 0L, 0),
                new SyncEvent.RenameColumn(ORDERS, "body", "text"),
                new SyncEvent.DropColumn(ORDERS, "n"),
                keeping("text", update(renamed, 3L, null, 3), 3),
                delete(renamed, 2L, null, null).at(at(4)),
                keeping("text", insert(renamed, 4L, null, 4), 4),
                delete(renamed, 4L, null, null).at(at(5)),
                keeping("text", insert(renamed, 2L, null, 5), 5));
        sink.restore(sink.barrier());

        assertThat(sink.rows()).containsExactly("1, one, 2", "2, two, 5", "3, three, 3");
    }

    @Test
    void aChangedKeyKeepsItsValueIfAColumnIsAddedBetweenItsHalves() throws IOException {
        SourceSchema wider = schema("id INT, body STRING, n INT, more INT", "id");
        SourceSchema widest = schema("id INT, body STRING, n BIGINT, more INT", "id");

        sink.commit(
                delete(PLAIN, 1, null, null).at(at(1)),
                keeping("body", insert(wider, 11, null, 1, 1), 1));
        sink.commit(
                delete(wider, 2, null, null, null).at(at(2)),
                keeping("body", insert(widest, 12, null, 2L, 2), 2));

        assertThat(sink.rows()).containsExactly("11, one, 1, 1", "12, two, 2, 2");
    }

    @Test
    void aValueThatIsLeftOutIsNotTakenForANullThatDeletes(@TempDir Path warehouse)
            throws IOException {
        try (Mirrors flagged = new Mirrors(warehouse, "sink.delete-when", "body IS NULL")) {
            flagged.apply(insert(PLAIN, 1, "one", 0));

            assertThatThrownBy(() -> flagged.apply(keeping("body", update(PLAIN, 1, null, 1), 1)))
                    .hasMessageContainingAll(
                            "leaves out the value of `body`", "REPLICA IDENTITY FULL");
        }
    }

    @Test
    void aColumnThatTheTableNeverHadCannotBeKept() throws IOException {
        sink.commit(keeping("photo", update(PLAIN, 1, "new", 1), 1));

        assertThat(sink.rows()).containsExactly("1, one, 0", "2, two, 0");
        assertThat(sink.rejected()).hasSize(1);
    }

    @Test
    void noValueIsKeptFromARowThatAPendingTruncateRemoves() throws IOException {
        sink.commit(
                new SyncEvent.TruncateTable(ORDERS),
                insert(PLAIN, 1, "new", 0),
                keeping("body", update(PLAIN, 1, null, 1), 1),
                keeping("body", update(PLAIN, 2, null, 1), 2));

        assertThat(sink.rows()).containsExactly("1, new, 1");
        assertThat(sink.rejected()).singleElement().asString().contains("\"id\":2");
    }
}
