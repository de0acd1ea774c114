package io.deltaj.flink.sync.alter;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.RangeTag;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.AlterTable;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.testing.KeyedFeed;
import io.deltaj.testing.MirroredTable;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;

/** The alterations that change rows, and what the sink stores in a table. */
class AlterationCommitTest {
    private static final Map<String, String> FEED = Map.of("delta.enableChangeDataFeed", "true");
    private static final SourcePosition EARLY = new SourcePosition(1000, 10);
    private static final SourcePosition LATE = new SourcePosition(2000, 20);
    private static final List<SourceTable> SOURCES =
            List.of(SourceTable.of("shop", "a\"b"), new SourceTable(null, "s", "t"));

    @TempDir Path folder;

    @Test
    void storedRowsGetTheDefaultsOfNewColumnsOnlyAndKeepTheirIds() {
        MirroredTable t =
                MirroredTable.create(
                        folder,
                        "id INT NOT NULL, p STRING, v INT",
                        Map.of(
                                "delta.enableChangeDataFeed",
                                "true",
                                "delta.enableRowTracking",
                                "true"),
                        "p");
        t.table().append(Row.of(1, "a", 1), Row.of(2, "a", 2), Row.of(3, null, null));
        t.table().append(Row.of(4, "a", 4));
        t.table().delete(row -> row.getField(0).equals(2));
        List<Row> ids = rowIds(t.table());
        LocalDateTime noon = LocalDateTime.parse("2026-01-01T12:00:00.123");

        long version =
                t.alter(
                        t.extension(
                                "id INT, at TIMESTAMP(3), p STRING, v BIGINT, n INT",
                                null,
                                noon,
                                "x",
                                9L,
                                null));

        assertThat(t.table().rows())
                .containsExactlyInAnyOrder(
                        Row.of(1, noon, "a", 1L, null),
                        Row.of(3, noon, null, null, null),
                        Row.of(4, noon, "a", 4L, null));
        assertThat(rowIds(t.table())).containsExactlyInAnyOrderElementsOf(ids);
        assertThat(
                        t.table().feed(version).stream()
                                .flatMap(
                                        slice ->
                                                t
                                                        .table()
                                                        .read(t.table().readPlan(), slice)
                                                        .stream())
                                .map(
                                        row ->
                                                row.getInt(0)
                                                        + (row.isNullAt(1) ? " before" : " after")))
                .containsExactlyInAnyOrder(
                        "1 before", "1 after", "3 before", "3 after", "4 before", "4 after");
    }

    @Test
    void aFillReachesAColumnThatAnotherEngineAddedMeanwhileAndKeepsRangeTags() {
        MirroredTable t = MirroredTable.create(folder, "id INT NOT NULL", Map.of());
        RangeTag tag = RangeTag.of(t.metadata(), new PrimaryKey(List.of("id")));
        HashRange range = new HashRange(0, 99);
        t.table()
                .commit(
                        "WRITE",
                        List.of(tag.write(t.table().write(List.of(Row.of(1))).get(0), range)));
        Alteration extension = t.extension("id INT, n INT", null, 5);
        new AlterTable(t.table().log()).addColumn("n", PrimitiveType.LONG).commit();

        t.commit(extension);

        assertThat(t.table().rows()).containsExactly(Row.of(1, 5L));
        assertThat(t.table().files()).map(tag::rangeOf).containsExactly(range);
    }

    @Test
    void aTruncateDeletesTheLiveRowsForgetsDeletesAndStoresItsPosition() {
        MirroredTable t = MirroredTable.create(folder, "id INT NOT NULL", FEED);
        t.table().append(Row.of(1), Row.of(2), Row.of(3));
        t.table().delete(row -> row.getField(0).equals(2));
        String marks = "deltaj.order.v1.list:" + t.metadata().id();
        t.table().commit("WRITE", List.of(SetTransaction.of(marks, 7)));

        long version = t.alter(new Alteration.Truncate(EARLY));
        t.alter(new Alteration.Truncate(null));

        assertThat(t.table().files()).isEmpty();
        KeyedFeed.assertExact(t.table(), version);
        assertThat(t.table().snapshot().txnVersion(marks)).hasValue(0);
        assertThat(SyncProperties.truncatedAt(t.ref(), t.metadata())).contains(EARLY);
    }

    @Test
    void theLatestRowsPositionNeverGoesBack() {
        MirroredTable t = MirroredTable.create(folder, "id INT", Map.of());

        t.table().commit("WRITE", SyncProperties.recordRow(t.table().snapshot(), LATE));

        assertThat(SyncProperties.latestRow(t.table().snapshot())).contains(LATE);
        assertThat(SyncProperties.recordRow(t.table().snapshot(), EARLY)).isEmpty();
    }

    @Test
    void aRecreatedTableHasNothingOfTheDroppedOne() {
        MirroredTable t =
                MirroredTable.create(
                        folder,
                        "id INT NOT NULL, v INT, p INT",
                        Map.of(
                                "delta.enableChangeDataFeed",
                                "true",
                                "deltaj.option.sink.order-by",
                                "v"),
                        "p");
        t.alter(new Alteration.SetProperties(SyncProperties.ofSources(SOURCES)));
        t.alter(new Alteration.Truncate(EARLY));
        t.table().append(Row.of(1, 2, 3));
        t.table().commit("WRITE", SyncProperties.recordRow(t.table().snapshot(), LATE));
        Table rejects = new Table(RejectsTable.openOrCreate(t.ref()));
        rejects.append(Row.of(Instant.EPOCH, "bad", "+I", "{}"));
        Metadata old = t.metadata();

        t.alter(new Alteration.Drop());
        assertThat(SyncProperties.isDropped(t.ref(), t.metadata())).isTrue();
        Metadata definition = MirroredTable.definition("id STRING, v STRING NOT NULL", FEED);
        t.alter(new Alteration.Recreate(definition));

        Metadata now = t.metadata();
        assertThat(now.id()).isEqualTo(old.id());
        assertThat(now.configuration()).containsOnlyKeys(definition.configuration().keySet());
        assertThat(now.partitionColumns()).isEmpty();
        assertThat(PrimaryKey.storedIn(t.ref(), now).columns()).containsExactly("v");
        assertThat(now.schema().fields())
                .map(c -> ColumnMapping.fieldId(c).orElseThrow())
                .containsExactly(4, 5);
        assertThat(now.columns().physicalSchema().names())
                .doesNotContainAnyElementsOf(old.columns().physicalSchema().names());
        assertThat(SyncProperties.latestRow(t.table().snapshot())).isEmpty();
        assertThat(t.table().files()).isEmpty();
        assertThat(rejects.files()).isEmpty();
    }

    @Test
    void aCopyOfATableIsNeitherDroppedNorTruncated() {
        MirroredTable t = MirroredTable.create(folder.resolve("t"), "id INT", Map.of());
        t.alter(new Alteration.Truncate(EARLY));
        t.alter(new Alteration.Drop());

        Metadata copy = t.metadata().withId("another");

        assertThat(SyncProperties.isDropped(t.ref(), copy)).isFalse();
        assertThat(SyncProperties.truncatedAt(t.ref(), copy)).isEmpty();
    }

    @Test
    void sqlKeepsThePropertiesUntilItIsToldToResetThem() {
        MirroredTable t =
                MirroredTable.create(
                        folder.resolve("default.db/t"),
                        "id INT",
                        SyncProperties.ofSources(SOURCES));
        Sql sql = Sql.batch(folder).run("ALTER TABLE t ADD v INT").run("CREATE TABLE u LIKE t");

        assertThat(SyncProperties.sources(t.ref(), t.metadata())).isEqualTo(SOURCES);
        assertThat(
                        TestTables.open(folder.resolve("default.db/u"))
                                .snapshot()
                                .getMetadata()
                                .configuration())
                .doesNotContainKey(SyncProperties.SOURCES);
        sql.run("ALTER TABLE t RESET ('%s')", SyncProperties.SOURCES);
        assertThat(SyncProperties.sources(t.ref(), t.metadata())).isEmpty();
    }

    private static List<Row> rowIds(Table table) {
        return table
                .rows(table.readPlan().withMetadataColumns(List.of(MetadataColumn.ROW_ID)))
                .stream()
                .map(row -> Row.of(row.getField(0), row.getField(row.getArity() - 1)))
                .toList();
    }
}
