package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.Folders;
import io.deltaj.testing.OldSpelling;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A table with the first release's spelling of paths survives Spark's VACUUM after a repair. */
class PathRepairIT {
    @TempDir Path warehouse;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t VALUES (9, 'Rome')",
                "CALL sys.optimize(table_name => 'default.t', partition_filter => 'city = ''Rome''')"
            })
    void sparksVacuumLeavesEveryRowWithItsId(String statement) throws IOException {
        Path root = warehouse.resolve("default.db/t");
        Map<String, String> properties =
                Map.of("delta.enableDeletionVectors", "true", "delta.enableRowTracking", "true");
        Table table = TestTables.create(root, "id INT, city STRING", properties, "city");
        table.append(Row.of(1, "Zürich"), Row.of(2, "Zürich"), Row.of(3, "Oslo"));
        table.append(Row.of(4, "Zürich"));
        table.delete(row -> row.getField(0).equals(2));
        OldSpelling.respell(table);
        String query =
                "SELECT id, city, _metadata.row_id, _metadata.row_commit_version FROM %s WHERE id < 9";
        List<String> rows = Spark.rows(query, Spark.name(root));
        assertThat(OldSpelling.endangered(root)).hasSize(2);

        Sql.batch(warehouse).run(statement);
        Spark.sql("SET spark.databricks.delta.retentionDurationCheck.enabled = false");
        try {
            Spark.sql("VACUUM %s RETAIN 0 HOURS", Spark.name(root));
        } finally {
            Spark.sql("RESET spark.databricks.delta.retentionDurationCheck.enabled");
        }

        assertThat(Folders.sizes(root.resolve("city=Zürich"))).hasSize(2);
        assertThat(Spark.rows(query, Spark.name(root))).hasSize(3).isEqualTo(rows);
        assertThat(TestTables.open(root).rows())
                .contains(Row.of(1, "Zürich"), Row.of(3, "Oslo"), Row.of(4, "Zürich"))
                .doesNotContain(Row.of(2, "Zürich"));
    }
}
