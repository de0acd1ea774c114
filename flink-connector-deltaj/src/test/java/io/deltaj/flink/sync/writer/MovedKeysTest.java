package io.deltaj.flink.sync.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.event.SyncEvent.RowChange;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.List;

class MovedKeysTest {
    private final MovedKeys keys = new MovedKeys();

    @Test
    void anInsertIsLeftOutIfItsDeleteCameFirstUnderAWiderKey() throws IOException {
        keys.check(change("t", RowKind.DELETE, 1L, 9));

        assertThat(keys.check(change("t", RowKind.INSERT, 1, 5))).isNull();
        for (RowChange other :
                List.of(
                        change("t", RowKind.INSERT, 2, 5),
                        change("u", RowKind.INSERT, 1, 5),
                        change("t", RowKind.INSERT, 1L, 8))) {
            assertThat(keys.check(other)).isSameAs(other);
        }
    }

    @Test
    void anOvertakenPutIsBadInputIfTheLaterOneNeededItsValues() throws IOException {
        keys.check(change("t", RowKind.UPDATE_AFTER, 1L, 9).keeping(List.of("body")));
        RowChange older = change("t", RowKind.UPDATE_AFTER, 1, 5);

        assertThat(keys.check(older)).isInstanceOf(SyncEvent.Unreadable.class);
        assertThat(keys.check(older.asRepeated())).isNull();
    }

    private static RowChange change(String table, RowKind kind, Number id, long offset) {
        String columns = "id " + (id instanceof Long ? "BIGINT" : "INT") + ", body STRING";
        return SyncEvent.row(
                        SourceTable.of("shop", table),
                        SourceSchema.of(TestTables.rowType(columns), "id"),
                        GenericRowData.ofKind(kind, id, null))
                .at(new SourcePosition(1, offset));
    }
}
