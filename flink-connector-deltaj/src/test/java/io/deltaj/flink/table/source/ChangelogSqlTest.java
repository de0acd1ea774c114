package io.deltaj.flink.table.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.TableOrigin;
import io.deltaj.flink.table.schema.WithClause;
import io.deltaj.log.action.Action;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

class ChangelogSqlTest {
    private static final String CHANGELOG =
            "'scan.changes' = 'changelog', 'scan.poll-interval' = '20ms'";

    @TempDir Path warehouse;
    private Sql sql;
    private Table table;

    @BeforeEach
    void write() {
        sql =
                Sql.streaming(warehouse)
                        .run(
                                "CREATE TABLE t (city STRING, note STRING, id INT, PRIMARY KEY (id)"
                                        + " NOT ENFORCED)")
                        .run("CREATE TABLE plain (id INT)");
        table = TestTables.open(warehouse.resolve("default.db/t"));
        table.append(Row.of("Oslo", "", 1), Row.of("Rome", "", 2));
    }

    @Test
    void aChangelogRetractsWhatTheSnapshotGave() {
        try (Sql.Running running =
                sql.follow(
                        "SELECT city FROM t /*+ OPTIONS(%s, 'scan.parallelism' = '3') */",
                        CHANGELOG)) {
            assertThat(running.take(2)).containsExactlyInAnyOrder("Oslo", "Rome");
            table.delete(row -> row.getField(2).equals(1));
            assertThat(running.take(1)).containsExactly("-D Oslo");
        }
    }

    @Test
    void aLimitOnAChangelogSeesRetractions() {
        table.delete(row -> row.getField(2).equals(1));
        assertThat(
                        sql.collect(
                                "SELECT id FROM t /*+ OPTIONS(%s, 'scan.end-version' = '2') */"
                                        + " LIMIT 1",
                                CHANGELOG))
                .last()
                .isEqualTo(Row.of(2));
    }

    @Test
    void theChangesTableFollowsTheLogAndHasNoKey() {
        try (Sql.Running running =
                sql.follow(
                        "SELECT id, _change_type, _commit_version FROM `t$changes` /*+"
                                + " OPTIONS('scan.poll-interval' = '20ms') */ WHERE id = 1")) {
            assertThat(running.take(1)).containsExactly("1, insert, 1");
            table.delete(row -> row.getField(2).equals(1));
            assertThat(running.take(1)).containsExactly("1, delete, 2");
        }
        assertThat(Sql.batch(warehouse).rows("SELECT id, COUNT(*) FROM `t$changes` GROUP BY id"))
                .containsExactly("1, 2", "2, 1");
    }

    @Test
    void theChangesTableLeavesOutTheRowsThatADeleteCopied() {
        Table plain = TestTables.open(warehouse.resolve("default.db/plain"));
        plain.append(Row.of(1), Row.of(2));
        List<Action> delete = new ArrayList<>(plain.write(List.of(Row.of(2))));
        delete.add(plain.files().get(0).remove(1, true));
        plain.commit("DELETE", delete);

        assertThat(Sql.batch(warehouse).rows("SELECT id, _change_type FROM `plain$changes`"))
                .containsExactly("1, delete", "1, insert", "2, insert");
    }

    @Test
    void aFilteredStreamGoesOnWhenAnotherPartitionIsOverwritten() {
        sql.run("CREATE TABLE days (id INT, dt STRING) PARTITIONED BY (dt)");
        Table days = TestTables.open(warehouse.resolve("default.db/days"));
        days.append(Row.of(1, "a"), Row.of(2, "c"));
        try (Sql.Running running =
                sql.follow(
                        "SELECT id FROM days /*+ OPTIONS('scan.poll-interval' = '20ms') */ WHERE dt"
                                + " >= 'c'")) {
            assertThat(running.take(1)).containsExactly("2");
            Sql.batch(warehouse).run("INSERT OVERWRITE days PARTITION (dt = 'a') VALUES (3)");
            days.append(Row.of(4, "d"));
            assertThat(running.take(1)).containsExactly("4");
        }
    }

    @Test
    void readsThatWouldMisleadAreRefused() {
        String read = "EXPLAIN SELECT * FROM %s /*+ OPTIONS(%s) */";
        assertThat(Sql.batch(warehouse).error(read, "t", CHANGELOG)).contains("$changes");
        assertThat(sql.error(read, "plain", CHANGELOG + ", 'scan.parallelism' = '2'"))
                .contains("needs a PRIMARY KEY");
        assertThat(sql.error(read, "plain", "'scan.changes' = 'feed'"))
                .contains("_change_type STRING METADATA");
        sql.run("CREATE TEMPORARY TABLE keyed (_change_type STRING METADATA VIRTUAL) LIKE t");
        assertThat(sql.error(read, "keyed", "'scan.changes' = 'feed'"))
                .contains("EXCLUDING CONSTRAINTS");
        assertThat(
                        Sql.with(warehouse, Map.of())
                                .error(
                                        read,
                                        "t",
                                        CHANGELOG + ", 'scan.parallel-snapshot' = 'true'"))
                .contains("needs aligned");
        // The interval is set on the environment, not on the session.
        sql.explain(
                read.substring("EXPLAIN ".length()),
                "t",
                CHANGELOG + ", 'scan.parallel-snapshot' = 'true'");
    }

    @Test
    void theSnapshotIsSharedOnlyUnderAlignedCheckpoints() {
        String interval = "execution.checkpointing.interval";
        assertThat(isParallel(Map.of(interval, "1s"))).isTrue();
        assertThat(isParallel(Map.of())).isFalse();
        assertThat(
                        isParallel(
                                Map.of(
                                        interval,
                                        "1s",
                                        "execution.checkpointing.unaligned.enabled",
                                        "true")))
                .isFalse();
        assertThat(
                        isParallel(
                                Map.of(
                                        interval,
                                        "1s",
                                        "execution.checkpointing.mode",
                                        "AT_LEAST_ONCE")))
                .isFalse();
    }

    private static boolean isParallel(Map<String, String> session) {
        SqlTable declared =
                new SqlTable(
                        WithClause.parse(Map.of("path", "/t", "scan.changes", "changelog")),
                        new ResolvedCatalogTable(
                                CatalogTable.newBuilder().schema(Schema.derived()).build(),
                                ResolvedSchema.of()),
                        Configuration.fromMap(session),
                        TableOrigin.DDL);
        return ChangeScanRules.apply(declared).get(DeltaOptions.SCAN_PARALLEL_SNAPSHOT);
    }
}
