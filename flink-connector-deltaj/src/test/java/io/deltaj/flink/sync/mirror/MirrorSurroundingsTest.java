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
import io.deltaj.flink.maintenance.erase.Erase;
import io.deltaj.flink.maintenance.erase.EraseResult;
import io.deltaj.flink.maintenance.erase.QuickErasure;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent.DefineTable;
import io.deltaj.flink.sync.event.SyncEvent.DropTable;
import io.deltaj.flink.sync.event.SyncEvent.RenameColumn;
import io.deltaj.flink.sync.event.SyncEvent.TruncateTable;
import io.deltaj.flink.sync.event.SyncEvent.Unreadable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.AwaitBackgroundWork;
import io.deltaj.testing.FakeGlue;
import io.deltaj.testing.FakeHive;
import io.deltaj.testing.FakeUnity;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A mirror beside its catalog, other writers and its storage. */
class MirrorSurroundingsTest {
    private static final SourceSchema KEYED = schema("id INT, v STRING", "id");

    @TempDir Path folder;

    @Test
    void hiveFoldsNamesAndRefusesOddOnes() throws IOException {
        try (FakeHive hive = new FakeHive(folder)) {
            mirrorsInto(Map.of("metastore", "hive", "uri", hive.uri()));
        }
    }

    @Test
    void glueFoldsNamesAndRefusesOddOnes() throws IOException {
        try (FakeGlue glue = new FakeGlue()) {
            mirrorsInto(FakeGlue.options(glue.endpoint(), folder));
        }
    }

    @Test
    void unityRefusesOddNames() throws IOException {
        try (FakeUnity unity = new FakeUnity(folder.toUri().toString())) {
            mirrorsInto(unity.options());
        }
    }

    private static void mirrorsInto(Map<String, String> catalog) throws IOException {
        Map<String, String> options = new HashMap<>(catalog);
        options.put("sink.on-bad-row", "reject");
        SourceTable capitals = SourceTable.of("Shop", "Orders");
        try (Mirrors sink = new Mirrors(options)) {
            sink.commit(new TruncateTable(capitals, new SourcePosition(1, 1)))
                    .commit(change(capitals, RowKind.INSERT, KEYED, 1, "a"))
                    .commit(
                            change(
                                    capitals,
                                    RowKind.INSERT,
                                    schema("id BIGINT, n INT", "id"),
                                    2L,
                                    5),
                            insert(KEYED, 1, "of another source"),
                            change(SourceTable.of("shop", "a b"), RowKind.INSERT, KEYED, 1, "a"),
                            change(SourceTable.of("a.b", "t"), RowKind.INSERT, KEYED, 1, "a"),
                            change(SourceTable.of("SYS", "t"), RowKind.INSERT, KEYED, 1, "a"));

            assertThat(sink.table(capitals).rows())
                    .containsExactlyInAnyOrder(Row.of(1L, "a", null), Row.of(2L, null, 5));
            assertThat(sink.strays()).hasSize(4).allMatch(it -> it.startsWith("TABLE"));
            sink.commit(new DropTable(capitals)).commit().commit();
            assertThat(sink.find(capitals)).isEmpty();
        }
    }

    @Test
    void loserOfTheRaceToCreateATableExtendsTheWinners() throws IOException {
        FaultyStorage storage = new FaultyStorage();
        storage.before(
                FaultyStorage.once(
                        FaultyStorage.Op.PUT_IF_ABSENT,
                        "00000.json",
                        call ->
                                TestTables.create(
                                        folder.resolve("shop.db/orders"),
                                        "id INT, own INT",
                                        TestTables.DELETION_VECTORS)));
        try (Mirrors sink = new Mirrors(Map.of("warehouse", storage.path(folder)))) {
            sink.commit(insert(KEYED, 1, "a"), update(KEYED, 1, "b"));

            assertThat(sink.rows()).containsExactly("1, null, b");
        }
    }

    @Test
    void failureOfStorageIsNoBadInput() throws IOException {
        FaultyStorage storage = new FaultyStorage();
        storage.before(
                call -> {
                    if (call.path().contains("my orders")) {
                        throw new IOException("The disk is gone");
                    }
                });
        try (Mirrors sink =
                new Mirrors(
                        Map.of("warehouse", storage.path(folder), "sink.on-bad-row", "reject"))) {
            SourceTable source = SourceTable.of("shop", "my orders");

            assertThatThrownBy(() -> sink.apply(change(source, RowKind.INSERT, KEYED, 1, "a")))
                    .hasRootCauseMessage("The disk is gone");
        }
    }

    @Test
    void checkpointReadsTheLogOnceForAnAppendAndNeverForAnIdleTable() throws Exception {
        FaultyStorage storage = new FaultyStorage();
        SourceSchema plain = schema("id INT");
        try (Mirrors sink =
                new Mirrors(
                        Map.of("warehouse", storage.path(folder), "sink.auto-compact", "false"))) {
            sink.commit(insert(plain, 1)).commit(insert(plain, 2));
            AwaitBackgroundWork.logUpkeep();
            TableMirror mirror = sink.mirrorOf(ORDERS);
            DeltaLog log = sink.orders().log();
            log.update();
            sink.apply(insert(plain, 3));
            mirror.flush(false);
            storage.takeCalls();
            log.update();
            List<FaultyStorage.Call> oneUpdate = storage.takeCalls();

            sink.apply(insert(plain, 4), insert(plain, 5));
            mirror.flush(false);
            assertThat(storage.takeCalls())
                    .filteredOn(call -> call.path().contains("_delta_log"))
                    .isEqualTo(oneUpdate);
            assertThat(mirror.flush(false)).isEmpty();
            assertThat(storage.takeCalls()).isEmpty();
        }
    }

    @Test
    void tableComputesTheColumnsThatItsSourceLacks() throws IOException {
        StructType columns =
                Schemas.of("id INT, v STRING")
                        .add(
                                Schemas.of("twice INT")
                                        .get(0)
                                        .withMetadata(FieldKeys.GENERATION_EXPRESSION, "id * 2"));
        Table table =
                TestTables.create(
                        folder.resolve("shop.db/orders"), columns, TestTables.DELETION_VECTORS);
        SourceSchema whole = schema("id INT, v STRING, twice INT", "id");
        try (Mirrors sink = new Mirrors(folder)) {
            sink.commit(insert(KEYED, 1, "a"), delete(whole, 7, null, 14), insert(KEYED, 2, "b"));
            assertThat(table.files()).hasSize(1);
            sink.commit(insert(whole, 3, "c", 6));

            assertThat(sink.rows()).containsExactly("1, a, 2", "2, b, 4", "3, c, 6");
        }
    }

    @Test
    void columnThatAnotherEngineAddsStays() throws IOException {
        try (Mirrors sink = new Mirrors(folder)) {
            sink.commit(insert(KEYED, 1, "a"))
                    .apply(insert(schema("id INT, n INT", "id"), 2, 5))
                    .barrier();
            sink.orders().alter(it -> MetadataRules.merge("t", it, Schemas.of("id INT, own DATE")));
            sink.commit(update(schema("id INT, n INT", "id"), 1, 6));

            assertThat(sink.rows()).containsExactly("1, null, null, 6", "2, null, null, 5");
        }
    }

    @Test
    void unchangedValueSurvivesARenameThatIsStillPending() throws IOException {
        SourceSchema renamed = schema("id INT, w STRING, n INT", "id");
        try (Mirrors sink = new Mirrors(folder)) {
            sink.commit(insert(KEYED, 1, "a"))
                    .commit(
                            insert(KEYED, 2, "b"),
                            new RenameColumn(ORDERS, "v", "w"),
                            update(renamed, 1, null, 1).keeping(List.of("W")),
                            update(renamed, 2, null, 2).keeping(List.of("w")));

            assertThat(sink.rows()).containsExactly("1, a, 1", "2, b, 2");
        }
    }

    @Test
    void erasureReportsTheRejectedEventsThatMentionItsValues() throws Exception {
        Map<String, String> cut = Map.of("value", "{\"after\":{\"id\":1,\"v\":\"bo@x.org\"");
        Map<String, String> other = Map.of("value", "{\"after\":{\"id\":12,\"v\":\"al@x.org\"");
        try (Mirrors sink =
                new Mirrors(folder, "sink.on-bad-row", "reject", "default-database", "other")) {
            sink.commit(
                    insert(KEYED, 1, "bo@x.org"),
                    new Unreadable(ORDERS, cut, "it is cut off", "Mend it"),
                    new Unreadable(null, cut, "it is cut off", "Mend it"),
                    new Unreadable(null, other, "it is cut off", "Mend it"));
            TableRef orders = sink.find(ORDERS).orElseThrow();

            assertThat(erase(orders, "id = 1").holders())
                    .satisfiesExactly(
                            it -> assertThat(it).startsWith("1 rejected events").contains("orders"),
                            it ->
                                    assertThat(it)
                                            .startsWith("1 rejected events")
                                            .contains("deltaj_rejected"));
            assertThat(erase(orders, "v = 'bo@x.org'").holders()).hasSize(2);

            for (TableRef events :
                    List.of(RejectsTable.of(orders), sink.find(null).orElseThrow())) {
                assertThat(erase(events, "row_json LIKE '%bo@x.org%'").rowsDeleted()).isOne();
            }
            assertThat(erase(orders, "v = 'bo@x.org'").complete()).isTrue();
            assertThat(sink.strays()).hasSize(1);
        }
    }

    private static EraseResult erase(TableRef table, String filter) throws Exception {
        return QuickErasure.run(new Erase(TableOptions.of(table, Map.of()), filter));
    }

    @Test
    void keyIsRefusedForARowThatWaitsForItsCommit() throws IOException {
        SourceSchema plain = schema("id INT, v STRING");
        try (Mirrors sink = new Mirrors(folder)) {
            sink.commit(insert(plain, 1, "a")).apply(insert(plain, 1, "b")).barrier();
            for (int id = 2; id < 12; id++) {
                sink.apply(insert(plain, id, "later")).barrier();
                sink.evictSettled();
            }

            assertThatThrownBy(() -> sink.apply(new DefineTable(ORDERS, KEYED)))
                    .isInstanceOf(BadRowException.class);
            sink.commit(new TruncateTable(ORDERS), insert(KEYED, 1, "c"), update(KEYED, 1, "d"));
            assertThat(sink.rows()).containsExactly("1, d");
        }
    }
}
