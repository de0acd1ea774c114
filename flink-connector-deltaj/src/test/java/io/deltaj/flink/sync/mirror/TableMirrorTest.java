package io.deltaj.flink.sync.mirror;

import static io.deltaj.flink.sync.mirror.Mirrors.ORDERS;
import static io.deltaj.flink.sync.mirror.Mirrors.change;
import static io.deltaj.flink.sync.mirror.Mirrors.delete;
import static io.deltaj.flink.sync.mirror.Mirrors.insert;
import static io.deltaj.flink.sync.mirror.Mirrors.schema;
import static io.deltaj.flink.sync.mirror.Mirrors.update;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.BadRowException;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.directory.TablePattern;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent.DefineTable;
import io.deltaj.flink.sync.event.SyncEvent.DropColumn;
import io.deltaj.flink.sync.event.SyncEvent.DropTable;
import io.deltaj.flink.sync.event.SyncEvent.RenameColumn;
import io.deltaj.flink.sync.event.SyncEvent.TruncateTable;
import io.deltaj.flink.sync.event.SyncEvent.Unreadable;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.testing.AwaitBackgroundWork;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

class TableMirrorTest {
    private static final SourceSchema KEYED = schema("id INT, v STRING", "id");
    private static final SourceSchema PLAIN = schema("id INT, v STRING");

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
    void firstRowCreatesDatabaseAndTable() throws IOException {
        SourceSchema source =
                schema("id INT, `a b.c` STRING NOT NULL 'note', d INT", "ID").partitionedBy("d");
        start("delta.enableChangeDataFeed", "true").commit(insert(source, 1, "a", 7));

        Metadata table = sink.orders().snapshot().getMetadata();
        assertThat(sink.orders().rowType())
                .isEqualTo(
                        TestTables.rowType("id INT NOT NULL, `a b.c` STRING 'note', d INT")
                                .copy(false));
        assertThat(table.partitionColumns()).containsExactly("d");
        assertThat(PrimaryKey.storedIn("t", table).columns()).containsExactly("id");
        assertThat(table.configuration())
                .containsEntry("delta.enableChangeDataFeed", "true")
                .containsEntry("delta.enableTypeWidening", "true")
                .containsEntry("delta.columnMapping.mode", "name");
        assertThat(sink.rows()).containsExactly("1, a, 7");
    }

    @Test
    void rowsOfOldAndNewSchemasShareAFile() throws IOException {
        SourceSchema wider = schema("n DOUBLE, ID BIGINT, v STRING", "id");
        start().commit(insert(KEYED, 1, "a"), insert(KEYED, 2, "b"))
                .commit(
                        update(wider, 0.5, 1L, "c"),
                        insert(KEYED, 3, "d"),
                        insert(wider, 1.5, 1L << 40, "e"),
                        delete(schema("id INT", "id"), 2));

        assertThat(sink.rows()).containsExactly("0.5, 1, c", "1.5, 1099511627776, e", "null, 3, d");
        assertThat(sink.orders().files()).filteredOn(it -> it.deletionVector() == null).hasSize(1);
    }

    @Test
    void partitionColumnKeepsItsTypeAndTakesTheWiderValuesThatFit() throws IOException {
        SourceSchema wider = schema("id BIGINT, v STRING", "id");
        start().commit(insert(KEYED.partitionedBy("id"), 1, "a")).commit(update(wider, 1L, "b"));

        assertThat(sink.rows()).containsExactly("1, b");
        assertThatThrownBy(() -> sink.apply(insert(wider, 1L << 40, "c")))
                .hasMessageContaining("`id` of type INT, which cannot hold");
    }

    @Test
    void twoNamesAreSwappedAndAColumnReturnsEmptyWithinOneCheckpoint() throws IOException {
        SourceSchema two = schema("id INT, a STRING, b STRING, c STRING", "id");
        start().commit(insert(two, 1, "a", "b", "c"))
                .commit(
                        insert(two, 2, "a", "b", "c"),
                        new RenameColumn(ORDERS, "a", "x"),
                        new RenameColumn(ORDERS, "a", "x"),
                        new RenameColumn(ORDERS, "b", "a"),
                        new RenameColumn(ORDERS, "x", "b"),
                        new DropColumn(ORDERS, "c"),
                        new DropColumn(ORDERS, "c"),
                        insert(two, 3, "A", "B", "C"));

        assertThat(sink.orders().rowType().getFieldNames()).containsExactly("id", "b", "a", "c");
        assertThat(sink.rows()).containsExactly("1, a, b, null", "2, a, b, null", "3, B, A, C");
    }

    @Test
    void storedRowsGetOnlyAnAddedColumnsDefault() throws IOException {
        SourceSchema added = schema("id INT, v STRING, ts TIMESTAMP(3)", "id");
        LocalDateTime noon = LocalDateTime.parse("2020-01-01T12:00");
        start().commit(insert(KEYED, 1, null))
                .commit(
                        insert(KEYED, 2, "b"),
                        insert(
                                added.withDefaults(insert(added, 0, "x", noon).row()),
                                3,
                                "c",
                                null));

        assertThat(sink.rows()).containsExactly("1, null, " + noon, "2, b, " + noon, "3, c, null");
    }

    @Test
    void tableGainsItsSourcesKeyOnlyIfItsRowsAreUnique() throws IOException {
        start().commit(insert(PLAIN, 1, "a")).apply(insert(PLAIN, 2, "a"));

        assertThatThrownBy(() -> sink.apply(update(schema("id INT, v STRING", "v"), 1, "a")))
                .isInstanceOf(BadRowException.class);
        sink.commit(update(KEYED, 1, "b"), update(KEYED, 2, "c"));

        assertThat(sink.rows()).containsExactly("1, b", "2, c");
        assertThatThrownBy(() -> sink.apply(insert(schema("id INT, v STRING", "v"), 1, "a")))
                .hasMessageContaining("has the primary key [id], but its source's key is [v]");
    }

    @Test
    void rowWithoutAKeyReplacesAnotherOnlyByAKeyThatTheUserDeclared() throws IOException {
        start().commit(insert(KEYED, 1, "a"));
        assertThatThrownBy(() -> sink.apply(insert(PLAIN, 1, "b")))
                .hasMessageContaining("might replace another");

        sink.commit();
        Sql.batch(warehouse)
                .run("ALTER TABLE shop.orders DROP PRIMARY KEY")
                .run("ALTER TABLE shop.orders ADD PRIMARY KEY (id) NOT ENFORCED");
        sink.commit(insert(PLAIN, 1, "b"));

        assertThat(sink.rows()).containsExactly("1, b");
    }

    @Test
    void rejectedUpdateLeavesItsRowEvenIfMemoryRanShort() throws IOException {
        start("sink.on-bad-row", "reject")
                .commit(insert(KEYED, 1, "a"))
                .apply(change(ORDERS, RowKind.UPDATE_BEFORE, KEYED, 1, "a"));
        sink.mirrorOf(ORDERS).closeFiles();
        sink.commit(update(schema("id INT, v DATE", "id"), 1, LocalDate.EPOCH));

        assertThat(sink.rows()).containsExactly("1, a");
        assertThat(sink.rejected()).hasSize(1);
    }

    @Test
    void renamedKeyStaysTheKey() throws IOException {
        start().commit(
                        insert(KEYED, 1, "a"),
                        new RenameColumn(ORDERS, "id", "k"),
                        update(schema("k INT, v STRING", "k"), 1, "b"));

        assertThat(sink.rows()).containsExactly("1, b");
    }

    @Test
    void droppedTableIsDeletedAtALaterBarrier() throws IOException {
        start().commit(insert(KEYED, 1, "a")).apply(new DropTable(ORDERS)).barrier();
        sink.barrier();
        assertThat(sink.rows()).containsExactly("1, a");
        assertThat(sink.mirrorOf(ORDERS).isSettled()).isFalse();

        sink.commit().commit(new DropTable(ORDERS)).commit();
        assertThat(sink.find(ORDERS)).isEmpty();
        assertThat(sink.mirrorOf(ORDERS).isSettled()).isTrue();

        sink.commit(insert(schema("v INT"), 5));
        assertThat(sink.rows()).containsExactly("5");
    }

    @Test
    void oneSourceOfAMergedTableCannotDestroyTheOthersRows() throws IOException {
        SourceTable other = SourceTable.of("shop2", "orders");
        start("sync.table-name", "all.{table}", "sink.on-bad-row", "reject")
                .commit(new DefineTable(ORDERS, KEYED), new TruncateTable(ORDERS, at(5)))
                .commit(
                        insert(KEYED, 1, "a"),
                        change(other, RowKind.INSERT, KEYED, 2, "b").at(at(1)),
                        new TruncateTable(other),
                        new DropColumn(other, "v"),
                        new RenameColumn(other, "v", "w"),
                        new DropTable(other));

        assertThat(sink.rows()).containsExactly("1, a", "2, b");
        assertThat(sink.rejected())
                .hasSize(3)
                .allMatch(it -> it.contains("merges 2 source tables"));
    }

    @Test
    void sourceWhoseNameIsTakenGoesToTheStrays() throws IOException {
        SourceTable one = SourceTable.of("a", "shop", "orders");
        SourceTable other = SourceTable.of("b", "shop", "orders");
        start("sink.on-bad-row", "reject")
                .commit(change(one, RowKind.INSERT, KEYED, 1, "a"))
                .commit(change(other, RowKind.INSERT, KEYED, 1, "b"), new DropTable(other));

        assertThat(sink.rows()).containsExactly("1, a");
        assertThat(sink.strays()).hasSize(2).allMatch(it -> it.contains("mirrors a.shop.orders"));
    }

    @Test
    void badInputIsSetAsideAndTheRestGoesOn() throws IOException {
        start("sink.on-bad-row", "reject")
                .commit(
                        insert(PLAIN, 1, "a"),
                        update(PLAIN, 1, "b"),
                        insert(schema("id INT, v BOOLEAN, extra INT"), 2, true, 0),
                        new Unreadable(ORDERS, Map.of("value", "{"), "it is cut off", "Mend it"),
                        new Unreadable(null, Map.of("value", "?"), "it is not JSON", "Mend it"),
                        insert(PLAIN, 3, "c"));

        assertThat(sink.rows()).containsExactly("1, a", "3, c");
        assertThat(sink.rejected())
                .satisfiesExactly(
                        it ->
                                assertThat(it)
                                        .startsWith("KEY: the table has no primary key")
                                        .endsWith("+U {\"id\":1,\"v\":\"b\"}"),
                        it ->
                                assertThat(it)
                                        .startsWith("SCHEMA")
                                        .contains("`v` of type STRING", "BOOLEAN"),
                        it ->
                                assertThat(it)
                                        .startsWith("UNREADABLE")
                                        .endsWith("{\"value\":\"{\"}"));
        assertThat(sink.strays()).singleElement().asString().contains("it is not JSON");
        assertThat(sink.mirrorOf(ORDERS).rejectedEvents()).isEqualTo(3);
    }

    @Test
    void namesFromEventsStayNames() throws IOException {
        start("sink.on-bad-row", "reject");
        List<SourceTable> sources = new ArrayList<>();
        for (String name :
                List.of("..", "../x", "a/b", " ", "x".repeat(300), "_delta_log", "\uD800")) {
            sources.add(SourceTable.of("shop", name));
            sources.add(SourceTable.of(name, "t"));
        }
        for (String name : List.of("", "t$rejected", "t@v1", "_deltaj_database.json")) {
            sources.add(SourceTable.of("shop", name));
        }
        sources.add(SourceTable.of("sys", "t"));
        sources.add(SourceTable.of("delta", warehouse.resolve("elsewhere").toString()));
        sources.add(SourceTable.of("default", "deltaj_rejected"));
        for (SourceTable source : sources) {
            sink.apply(change(source, RowKind.INSERT, KEYED, 1, "a"));
        }
        SourceTable odd = SourceTable.of("my db", "100% a.b:c?");
        sink.commit(change(odd, RowKind.INSERT, KEYED, 1, "a"));

        assertThat(sink.strays()).hasSameSizeAs(sources).allMatch(it -> it.startsWith("TABLE"));
        assertThat(sink.table(odd).ids()).containsExactly(1);
        assertThat(warehouse.toFile().list()).containsOnly("default.db", "my db.db");
    }

    @Test
    void columnsThatNoTableCanHaveAreBadInput() {
        start("delta.enableChangeDataFeed", "true");

        assertThatThrownBy(() -> sink.apply(insert(schema("a INT, A INT"), 1, 2)))
                .isInstanceOf(BadRowException.class)
                .hasMessageContaining("occurs twice");
        assertThatThrownBy(() -> sink.apply(insert(schema("_change_type INT"), 1)))
                .isInstanceOf(BadRowException.class)
                .hasMessageContaining("_change_type");
        assertThat(sink.find(ORDERS)).isEmpty();
    }

    @Test
    void anotherEnginesTableKeepsItsProtocolAndConstraints() throws IOException {
        Table table =
                TestTables.create(
                        warehouse.resolve("shop.db/orders"), "v STRING NOT NULL, id INT, own INT");
        Protocol protocol = table.snapshot().getProtocol();
        SourceSchema wider = schema("id BIGINT, v STRING, n INT");
        start("sink.on-bad-row", "reject")
                .commit(
                        insert(wider, 1L, "a", 5),
                        insert(wider, 1L << 40, "b", 5),
                        insert(wider, 2L, null, 5),
                        update(KEYED, 1, "c"),
                        new RenameColumn(ORDERS, "v", "w"),
                        insert(schema("v STRING, ts TIMESTAMP(6)"), "d", null));

        assertThat(sink.rows()).containsExactly("a, 1, null, 5");
        assertThat(table.snapshot().getProtocol()).isEqualTo(protocol);
        assertThat(String.join("\n", sink.rejected()))
                .contains(
                        "enableTypeWidening",
                        "NOT_NULL",
                        "enableDeletionVectors",
                        "columnMapping",
                        "timestampNtz");
    }

    @Test
    void jobsRuleGivesWayToATablesOwnAndSparesTablesWithoutAKey() throws IOException {
        SourceTable log = SourceTable.of("shop", "log");
        start("sink.order-by", "ts").apply(change(log, RowKind.INSERT, PLAIN, 1, "a"));

        assertThatThrownBy(() -> sink.apply(insert(KEYED, 1, "b")))
                .hasMessageContainingAll("'sink.order-by' names `ts`", "ALTER TABLE");
        sink.commit().orders().alter(it -> it.withProperty("deltaj.option.sink.order-by", "v"));
        sink.commit(insert(KEYED, 1, "b"), update(KEYED, 1, "a"));
        assertThat(sink.rows()).containsExactly("1, b");
        Sql.batch(warehouse)
                .run(
                        "ALTER TABLE %s SET ('sink.order-by' = '')",
                        TablePattern.inStatement(sink.find(ORDERS).orElseThrow()));
        sink.commit(update(KEYED, 1, "a"));

        assertThat(sink.rows()).containsExactly("1, a");
        assertThat(sink.table(log).ids()).containsExactly(1);
    }

    @Test
    void flaggedRowDeletesItsKeyAndIsBadInputWithoutOne() throws IOException {
        SourceTable log = SourceTable.of("shop", "log");
        SourceSchema key = schema("id INT", "id").asInferred();
        SourceSchema unflagged = key.withNullFields(List.of("V"));
        start("sink.delete-when", "v IS NOT NULL")
                .commit(delete(key, 7), insert(unflagged, 1), insert(unflagged, 2));
        assertThat(sink.rows()).containsExactly("1", "2");

        assertThatThrownBy(() -> sink.apply(insert(key.withNullFields(List.of("w")), 3)))
                .hasMessageContainingAll("'sink.delete-when'", "no column [v]");
        sink.commit(update(KEYED, 1, "gone"));

        assertThat(sink.rows()).containsExactly("2, null");
        assertThatThrownBy(() -> sink.apply(change(log, RowKind.INSERT, PLAIN, 1, "gone")))
                .hasMessageContaining("has no primary key, so it cannot take a delete");
    }

    @Test
    void inferredColumnKeepsItsTypeUntilAValueNeedsAWiderOne() throws IOException {
        SourceSchema whole = schema("id BIGINT, n BIGINT", "id").asInferred();
        SourceSchema fraction = schema("id BIGINT, n DOUBLE", "id").asInferred();
        SourceSchema text = schema("id BIGINT, n STRING", "id").asInferred();
        start().commit(insert(whole, 1L, 1L), insert(fraction, 2L, 2.0), insert(text, 3L, null));
        assertThatThrownBy(() -> sink.apply(insert(fraction, 4L, 1e-30)))
                .hasMessageContainingAll("`n` of type BIGINT", "DOUBLE");
        sink.commit(delete(text, 3L, "x"));
        assertThat(sink.rows()).containsExactly("1, 1", "2, 2");

        sink.commit(update(fraction, 2L, 0.1));

        assertThat(sink.rows())
                .containsExactly("1, 1.000000000000000000", "2, 0.100000000000000000");
    }

    @Test
    void tableThatSomebodyElseDeletedIsNoBadInput() throws Exception {
        start("sink.on-bad-row", "reject").commit(insert(KEYED, 1, "a")).commit().commit();
        AwaitBackgroundWork.logUpkeep();
        org.apache.flink.util.FileUtils.deleteDirectory(
                warehouse.resolve("shop.db/orders").toFile());

        assertThatThrownBy(() -> sink.apply(insert(KEYED, 2, "b")))
                .isInstanceOf(DeltaException.class)
                .isNotInstanceOf(BadRowException.class);
    }

    private static SourcePosition at(long offset) {
        return new SourcePosition(offset, offset);
    }
}
