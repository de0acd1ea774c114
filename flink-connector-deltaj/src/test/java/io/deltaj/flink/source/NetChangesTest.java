package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.rewrite;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.IntervalType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.configuration.MemorySize;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/** A commit yields the rows that it changed, and none that it only copied. */
class NetChangesTest {
    @TempDir Path folder;

    private static DeltaSourceBuilder changelog(Table table, long from) {
        return source(table).changes(ChangeMode.CHANGELOG).startVersion(from);
    }

    private static DeltaSourceBuilder feed(Table table, long from) {
        return source(table)
                .changes(ChangeMode.FEED)
                .metadataColumns("_change_type")
                .startVersion(from);
    }

    private Table amounts(boolean keyed) {
        return keyed ? Fixtures.keyedAmounts(folder, false) : Fixtures.amounts(folder, false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeleteThatRewritesAFileYieldsOnlyTheDeletedRow(boolean keyed) throws Exception {
        Table table = amounts(keyed);
        table.append(Row.of(1L, 10L), Row.of(2L, 20L));
        table.commit("DELETE", rewrite(table, List.of(Row.of(2L, 20L)), true));
        table.commit("MERGE", rewrite(table, List.of(Row.of(2L, 20L)), true));

        assertThat(read(changelog(table, 2))).containsExactly("-D 1, 10");
        assertThat(read(feed(table, 2))).containsExactly("1, 10, delete");
        try (SimulatedJob job = SimulatedJob.start(feed(table, 2), 3)) {
            assertThat(job.run().rows()).containsExactly("1, 10, delete");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsThatMoveOutOfAFileByItsVectorAreUnchanged(boolean keyed) throws Exception {
        Table table = amounts(keyed);
        table.append(Row.of(1L, 10L), Row.of(2L, 20L), Row.of(3L, 30L));
        List<Action> actions = table.deletion(row -> Fixtures.id(row) < 3);
        actions.addAll(table.write(List.of(Row.of(1L, 10L), Row.of(2L, 21L))));
        table.commit("MERGE", actions);

        assertThat(read(feed(table, 2))).containsExactly("2, 20, delete", "2, 21, insert");
        assertThat(read(changelog(table, 2)))
                .isEqualTo(keyed ? List.of("-U 2, 20", "+U 2, 21") : List.of("-D 2, 20", "2, 21"));
    }

    @Test
    void equalRowsAreCounted() throws Exception {
        Table table = Fixtures.ids(folder);
        table.append(Row.of(1L), Row.of(1L), Row.of(2L), Row.of((Object) null));
        table.append(Row.of(1L), Row.of((Object) null));
        List<Row> after =
                List.of(Row.of(2L), Row.of(1L), Row.of(2L), Row.of((Object) null), Row.of(2L));
        table.commit("WRITE", rewrite(table, after, true));

        assertThat(read(changelog(table, 3)))
                .containsExactlyInAnyOrder("-D 1", "-D 1", "-D null", "2", "2")
                .endsWith("2", "2");
    }

    @Test
    void aChangeToAColumnThatIsNotReadIsAChange() throws Exception {
        Table table = amounts(true);
        table.append(Row.of(1L, 10L), Row.of(2L, 20L));
        table.commit("UPDATE", rewrite(table, List.of(Row.of(1L, 11L), Row.of(2L, 20L)), true));

        assertThat(read(feed(table, 2).columns("id"))).containsExactly("1, delete", "1, insert");
        assertThat(read(changelog(table, 2).columns("id"))).containsExactly("-U 1", "+U 1");
        assertThat(read(changelog(table, 2).columns("amount").metadataColumns("_change_type")))
                .containsExactly("-U 10, update_preimage", "+U 11, update_postimage");
        assertThat(read(changelog(table, 2).filter("amount = 10"))).containsExactly("-D 1, 10");
        assertThat(read(changelog(table, 2).filter("amount = 11"))).containsExactly("1, 11");
    }

    @Test
    void aKeyThatMovesToAnotherPartitionUnderColumnMappingIsAnUpdate() throws Exception {
        Table table =
                TestTables.create(
                        folder,
                        "id BIGINT NOT NULL, city STRING",
                        Map.of("delta.columnMapping.mode", "id"),
                        "city");
        table.append(Row.of(1L, "Oslo"), Row.of(2L, "Oslo"));
        table.commit(
                "UPDATE", rewrite(table, List.of(Row.of(1L, "Rome"), Row.of(2L, "Oslo")), true));

        assertThat(read(feed(table, 2))).containsExactly("1, Oslo, delete", "1, Rome, insert");
        assertThat(read(changelog(table, 2).primaryKey(List.of("id"))))
                .containsExactly("-U 1, Oslo", "+U 1, Rome");
    }

    @Test
    void aRewriteThatAddsAColumnChangesTheRowsThatGetAValue() throws Exception {
        Table table = Fixtures.ids(folder);
        table.append(Row.of(1L), Row.of(2L));
        AddFile old = table.files().get(0);
        Metadata narrow = table.snapshot().getMetadata();
        Table wide = Fixtures.amounts(folder.resolve("wide"), false);
        AddFile file = wide.write(List.of(Row.of(1L, null), Row.of(2L, 20L))).get(0);
        table.commit(
                "MERGE",
                List.of(
                        narrow.withSchema(narrow.schema().add("amount", PrimitiveType.LONG)),
                        old.remove(1, true),
                        AddFile.of("wide/" + file.path(), Map.of(), file.size(), 1)));

        assertThat(read(changelog(table, 2))).containsExactly("-D 2, null", "2, 20");
    }

    @Test
    void rowsOfEveryTypeAreComparedAndPairedWhole() throws Exception {
        Table table =
                TestTables.create(
                        folder,
                        "id BIGINT NOT NULL, tags ARRAY<STRING>, counts MAP<STRING, INT>, place"
                                + " ROW<city STRING, since TIMESTAMP_LTZ(6)>, price DECIMAL(30, 2),"
                                + " raw_bytes BYTES, ratio DOUBLE, doc VARIANT");
        LongFunction<Row> row =
                id ->
                        Row.of(
                                id,
                                id % 3 == 0 ? null : new String[] {"t".repeat((int) id), null},
                                Map.of("n" + id, 1),
                                Row.of("c".repeat((int) id % 11), Instant.ofEpochSecond(id, 1000)),
                                id % 2 == 0 ? null : new BigDecimal(id + ".50"),
                                new byte[(int) id % 13],
                                Double.NaN,
                                Variant.newBuilder().of("v".repeat((int) id % 17)));
        table.append(LongStream.range(0, 40).mapToObj(row).toList());
        List<Row> after =
                new ArrayList<>(LongStream.range(0, 40).map(i -> 39 - i).mapToObj(row).toList());
        after.get(32).setField(3, Row.of("ccccccc", Instant.ofEpochSecond(7, 2000)));
        table.commit("UPDATE", rewrite(table, after, true));

        List<String> rows = read(changelog(table, 2));
        assertThat(rows).hasSize(2).allMatch(text -> text.contains("7, [ttttttt, null]"));
        assertThat(read(changelog(table, 2).primaryKey(List.of("id"))))
                .containsExactly(rows.get(0).replace("-D", "-U"), "+U " + rows.get(1));
    }

    @Test
    void intervalsAreComparedByTheirMicroseconds() throws Exception {
        Table longs = Fixtures.amounts(folder.resolve("longs"), false);
        Metadata metadata = longs.snapshot().getMetadata();
        StructType schema =
                StructType.of(metadata.schema().get(0)).add("amount", IntervalType.DAY_TIME);
        new RawLog(folder)
                .commit(Protocol.of(1, 2), metadata.withSchema(schema).withConfiguration(Map.of()));
        Table table = TestTables.open(folder);
        AddFile before = longs.write(List.of(Row.of(1L, 1001L), Row.of(2L, 2001L))).get(0);
        AddFile after = longs.write(List.of(Row.of(1L, 1001L), Row.of(2L, 2002L))).get(0);
        before = before.withPath("longs/" + before.path());
        table.commit("WRITE", List.of(before));
        long version =
                table.commit(
                        "UPDATE",
                        List.of(before.remove(1, true), after.withPath("longs/" + after.path())));

        assertThat(read(feed(table, version).columns("id")))
                .containsExactly("2, delete", "2, insert");
    }

    @Test
    void changeFilesGiveEachKeysNetChange() throws Exception {
        Table table = Fixtures.keyedAmounts(folder, true);
        table.append(Row.of(1L, 10L), Row.of(2L, 20L));
        List<Action> actions = rewrite(table, List.of(Row.of(1L, 10L), Row.of(2L, 22L)), true);
        for (Row change :
                List.of(
                        Row.ofKind(RowKind.UPDATE_BEFORE, 1L, 10L),
                        Row.ofKind(RowKind.UPDATE_AFTER, 1L, 10L),
                        Row.ofKind(RowKind.DELETE, 2L, 20L),
                        Row.ofKind(RowKind.INSERT, 2L, 22L),
                        Row.ofKind(RowKind.INSERT, 3L, 30L),
                        Row.ofKind(RowKind.DELETE, 3L, 30L))) {
            actions.addAll(Fixtures.changeFile(table, List.of(change)));
        }
        table.commit("MERGE", actions);

        assertThat(read(changelog(table, 2))).containsExactly("-U 2, 20", "+U 2, 22");
        assertThat(read(feed(table, 2))).hasSize(6);
    }

    @Test
    void aKeyThatAnotherWriterRepeatedLosesNoChange() throws Exception {
        Table table = amounts(true);
        table.append(Row.of(1L, 1L), Row.of(1L, 2L));
        table.commit("UPDATE", rewrite(table, List.of(Row.of(1L, 3L), Row.of(1L, 4L)), true));

        assertThat(read(changelog(table, 2)))
                .containsExactly("-D 1, 1", "-U 1, 2", "+U 1, 3", "1, 4");
    }

    @Test
    void removingTheRepeatOfAKeyEndsWithTheRowThatStays() throws Exception {
        Table table = amounts(true);
        table.append(Row.of(1L, 1L), Row.of(1L, 2L), Row.of(2L, 2L));
        table.commit("WRITE", rewrite(table, List.of(Row.of(1L, 1L), Row.of(2L, 2L)), true));
        table.append(Row.of(2L, 2L));
        table.commit("WRITE", rewrite(table, List.of(Row.of(1L, 1L), Row.of(2L, 2L)), true));

        assertThat(read(changelog(table, 2)))
                .containsExactly(
                        "-D 1, 2", "-U 1, 1", "+U 1, 1", "2, 2", "-D 2, 2", "-U 2, 2", "+U 2, 2");
        assertThat(read(changelog(table, 2).endVersion(2).filter("amount = 2")))
                .containsExactly("-D 1, 2");
    }

    @Test
    void noCheckpointFallsBetweenADeleteAndTheUpdateOfTheRowThatStays() throws Exception {
        Table table = amounts(true);
        table.append(Row.of(1L, 1L), Row.of(1L, 2L));
        table.commit("WRITE", rewrite(table, List.of(Row.of(1L, 1L)), true));

        try (SimulatedJob job = SimulatedJob.start(changelog(table, 2), 1)) {
            job.plan().reader(0).step();
            job.checkpoint();
            job.restart(changelog(table, 2).build(), 1);

            assertThat(job.run().rows()).containsExactly("-D 1, 2", "-U 1, 1", "+U 1, 1");
        }
    }

    @Test
    void aVersionLargerThanMemoryIsPairedOnDisk() throws Exception {
        int size = 30_000;
        Table table = amounts(true);
        table.append(LongStream.range(0, size).mapToObj(id -> Row.of(id, 0L)).toList());
        List<Row> after = LongStream.range(0, size).mapToObj(id -> Row.of(id, id % 4)).toList();
        table.commit("UPDATE", rewrite(table, after, true));
        DeltaSourceBuilder builder =
                changelog(table, 2)
                        .option(DeltaOptions.SINK_BUFFER_SIZE, MemorySize.ofMebiBytes(2));

        try (SimulatedJob job = SimulatedJob.start(builder, 1)) {
            List<Row> rows = job.run().external();
            List<Long> ids = new ArrayList<>();
            for (int i = 0; i < rows.size(); i += 2) {
                long id = Fixtures.id(rows.get(i));
                ids.add(id);
                assertThat(rows.get(i)).isEqualTo(Row.ofKind(RowKind.UPDATE_BEFORE, id, 0L));
                assertThat(rows.get(i + 1)).isEqualTo(Row.ofKind(RowKind.UPDATE_AFTER, id, id % 4));
            }
            assertThat(ids.stream().sorted().toList())
                    .isEqualTo(LongStream.range(0, size).filter(id -> id % 4 > 0).boxed().toList());
        }
    }
}
