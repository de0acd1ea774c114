package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.testing.MirroredTable;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Spark carries on with a table after each alteration that a sink of many tables makes. */
class MirroredTablesIT {
    private static final Map<String, String> PROPERTIES =
            Map.of(
                    "delta.enableChangeDataFeed",
                    "true",
                    "delta.enableDeletionVectors",
                    "true",
                    "delta.enableRowTracking",
                    "true");

    @TempDir Path folder;

    @Test
    void columnsAreAddedFilledWidenedRenamedAndDropped() {
        String name = Spark.name(folder);
        MirroredTable t =
                MirroredTable.create(
                        folder, "id INT, gone INT, n INT, s ROW<b INT>, p INT", PROPERTIES, "p");
        t.table()
                .append(
                        Row.of(1, 0, 10, Row.of(1), 1),
                        Row.of(2, 0, 20, null, 1),
                        Row.of(3, 0, 30, null, 2));
        t.table().delete(row -> row.getField(0).equals(2));
        List<SourceTable> sources = List.of(SourceTable.of("shop", "t"));
        t.alter(new Alteration.SetProperties(SyncProperties.ofSources(sources)));
        t.alter(new Alteration.SetKey(List.of("id")));
        t.alter(new Alteration.Rename("id", "the id"));
        t.alter(new Alteration.Remove("gone"));
        long filled =
                t.alter(
                        t.extension(
                                "`the id` INT, gone STRING, n DECIMAL(5, 2), s ROW<a INT, b BIGINT>, p BIGINT",
                                null,
                                "new",
                                null,
                                null,
                                null));

        assertThat(
                        Spark.rows(
                                "SELECT `the id`, gone, CAST(n AS STRING), s, p, _metadata.row_id FROM %s WHERE n < 15",
                                name))
                .containsExactly("[1,\"new\",\"10.00\",[null,1],1,0]");
        assertThat(
                        Spark.rows(
                                "SELECT `the id`, gone, _change_type FROM table_changes('%s', %s)",
                                name, filled))
                .containsExactlyInAnyOrder(
                        "[1,null,\"update_preimage\"]",
                        "[1,\"new\",\"update_postimage\"]",
                        "[3,null,\"update_preimage\"]",
                        "[3,\"new\",\"update_postimage\"]");

        Spark.sql("ALTER TABLE %s ADD COLUMN later INT", name);
        Spark.sql("INSERT INTO %s VALUES (4, 'spark', 0.5, NULL, 1, 9)", name);
        Spark.sql("OPTIMIZE %s", name);
        Spark.sql(
                "ALTER TABLE %s SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 seconds')",
                name);
        Spark.sql("VACUUM %s", name);

        assertThat(Spark.rows("SELECT * FROM %s", name)).hasSize(3).isEqualTo(t.table().lines());
        assertThat(SyncProperties.sources(t.ref(), t.metadata())).isEqualTo(sources);
        assertThat(PrimaryKey.storedIn(t.ref(), t.metadata()).columns()).containsExactly("the id");
    }

    @Test
    void theTableIsTruncatedDroppedAndCreatedAgain() {
        String name = Spark.name(folder);
        MirroredTable t = MirroredTable.create(folder, "id INT NOT NULL, v INT", PROPERTIES);
        t.table().append(Row.of(1, 1), Row.of(2, 2));
        t.table().delete(row -> row.getField(0).equals(2));
        long truncated = t.alter(new Alteration.Truncate(new SourcePosition(1, 1)));
        t.table().append(Row.of(3, 3));
        t.alter(new Alteration.Drop());

        assertThat(
                        Spark.rows(
                                "SELECT id, _change_type FROM table_changes('%s', %s)",
                                name, truncated))
                .containsExactlyInAnyOrder("[1,\"delete\"]", "[3,\"insert\"]", "[3,\"delete\"]");

        long created =
                t.alter(
                        new Alteration.Recreate(
                                MirroredTable.definition(
                                        "id STRING NOT NULL, v STRING", PROPERTIES, "v")));
        t.table().append(Row.of("a", "x"));
        Spark.sql("INSERT INTO %s VALUES ('b', 'y')", name);

        assertThat(Spark.rows("SELECT id, v FROM table_changes('%s', %s)", name, created))
                .containsExactly("[\"a\",\"x\"]", "[\"b\",\"y\"]")
                .isEqualTo(t.table().lines());
    }
}
