package io.deltaj.flink.table.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.deltaj.testing.Sql;

import org.apache.flink.FlinkVersion;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of each kind of changelog on its way through the planner to a merge rule. */
class PlannedChangesTest extends RulesFixture {
    private static final String COLUMNS = "id INT, v INT, a STRING";
    private static final String ORDERED = "'sink.order-by' = 'v'";
    private static final String PARTIAL = "'sink.merge' = 'partial'";
    private static final String COPY = "INSERT INTO t SELECT * FROM changes";

    private Sql create(String rule) {
        return Sql.streaming(warehouse)
                .run(
                        "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v INT NOT NULL, a STRING) WITH (%s)",
                        rule);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDeleteFromAChangeStreamKeepsItsOrderEvenIfItComesFirst(boolean keyed) {
        Sql sql = create(ORDERED).set("table.exec.sink.require-on-conflict", "false");
        changes(
                sql,
                COLUMNS,
                keyed,
                ChangelogMode.all(),
                delete(1, 2, "x"),
                Row.of(1, 1, "x"),
                before(2, 1, "old"),
                after(2, 2, "new"),
                Row.of(2, 1, "old"),
                Row.of(3, 5, "back"),
                delete(3, 4, "gone"));

        sql.run(COPY);

        assertThat(rows()).containsExactly("2, 2, new", "3, 5, back");
    }

    @Test
    void anUpdateWithoutADeclaredKeyIsNoDeleteOfTheOtherColumns() {
        Sql sql = create(PARTIAL);
        table().append(Row.of(1, 1, "kept"), Row.of(2, 1, "deleted"));
        changes(
                sql,
                COLUMNS,
                false,
                ChangelogMode.all(),
                Row.of(1, 2, null),
                before(1, 2, null),
                after(1, 3, null),
                delete(2, 1, null));

        // A barrier between the two halves of the update would make the first one a delete.
        sql.set("execution.checkpointing.interval", "1h")
                .set("table.exec.sink.require-on-conflict", "false")
                .run(COPY);

        assertThat(rows()).containsExactly("1, 3, kept");
    }

    @Test
    void aTombstoneDeletesARowThatThisJobNeverSaw() {
        Sql sql = create("'sink.merge' = 'first'");
        table().append(Row.of(1, 1, "old"));
        changes(
                sql,
                COLUMNS,
                true,
                ChangelogMode.upsert(true),
                delete(1, null, null),
                after(2, 1, "first"),
                after(2, 2, "second"));

        sql.run(COPY);

        assertThat(rows()).containsExactly("2, 1, first");
    }

    @Test
    void aTombstoneHasItsOwnOrderOrThatOfTheRowBeforeItAndIsNeverDropped() {
        Sql sql = create(ORDERED + ", 'sink.on-bad-row' = 'reject'");
        table().append(Row.of(3, 1, "unseen"), Row.of(4, 1, "unseen"));
        changes(
                sql,
                COLUMNS,
                true,
                ChangelogMode.upsert(true),
                after(1, 5, "x"),
                delete(1, 7, null),
                after(1, 6, "late"),
                after(2, 5, "x"),
                delete(2, null, null),
                after(2, 4, "late"),
                delete(3, null, null),
                delete(4, 2, null),
                after(5, 1, "kept"));

        sql.run(COPY);

        assertThat(rows()).containsExactly("3, 1, unseen", "5, 1, kept");
        assertThat(rejected()).containsExactly("-D {\"id\":3,\"v\":null,\"a\":null}");
    }

    @Test
    void aNormalizerThatAnotherQuerySharesIsNotChanged() {
        Sql sql =
                create(ORDERED)
                        .run(
                                "CREATE TABLE u (id INT PRIMARY KEY NOT ENFORCED, v INT NOT NULL, a STRING)");
        table().append(Row.of(1, 1, "x"));
        changes(
                sql,
                COLUMNS,
                true,
                ChangelogMode.upsert(true),
                after(2, 1, "x"),
                delete(1, 2, "x"));
        String both =
                "EXECUTE STATEMENT SET BEGIN "
                        + COPY
                        + "; INSERT INTO u SELECT * FROM changes; END";

        assertThat(sql.error(both)).contains("shares that source", "reuse-sub-plan-enabled");
        sql.set("table.optimizer.reuse-sub-plan-enabled", "false").run(both);

        assertThat(rows()).containsExactly("2, 1, x");
    }

    @Test
    void anAggregateByTheKeyFillsItsColumns() {
        Sql sql = create(PARTIAL);
        table().append(Row.of(1, 0, "kept"));

        sql.run(
                "INSERT INTO t (id, v) SELECT id, SUM(n) FROM (VALUES (1, 1), (1, 2), (2, 4)) AS s (id, n) GROUP BY id");

        assertThat(rows()).containsExactly("1, 3, kept", "2, 4, null");
    }

    @Test
    void plansThatWouldHideChangesFromTheRuleAreRefused() {
        Sql sql = create(ORDERED).set("table.exec.sink.require-on-conflict", "false");
        changes(sql, COLUMNS, true, ChangelogMode.upsert(true), after(1, 1, "x"));
        String otherKey = "INSERT INTO t SELECT MAX(id), MAX(v), a FROM changes GROUP BY a";
        assertThat(sql.error(otherKey)).contains("GroupAggregate", "upsert materializer", "'NONE'");
        sql.set("table.exec.sink.upsert-materialize", "NONE").run(otherKey);
        assertThat(rows()).containsExactly("1, 1, x");

        sql.set("table.exec.source.cdc-events-duplicate", "true");
        changes(sql, COLUMNS, true, ChangelogMode.all(), Row.of(1, 1, "x"));
        assertThat(sql.error(COPY)).contains("cdc-events-duplicate", "Set it to 'false'");

        sql.set("table.exec.source.cdc-events-duplicate", "false")
                .set("table.exec.mini-batch.enabled", "true")
                .set("table.exec.mini-batch.allow-latency", "1s")
                .set("table.exec.mini-batch.size", "10");
        changes(sql, COLUMNS, true, ChangelogMode.upsert(true), after(1, 1, "x"));
        assertThat(sql.error(COPY + " WHERE a <> 'y'"))
                .contains("only the last of a key's changes");
    }

    @Test
    void onConflictMayLeaveTheChoiceToTheRuleButNotMakeIt() {
        Sql sql = create(ORDERED);
        assumeTrue(FlinkVersion.v2_2.compareTo(FlinkVersion.current()) < 0);
        changes(
                sql,
                COLUMNS,
                false,
                ChangelogMode.all(),
                delete(1, 2, "x"),
                Row.of(1, 1, "x"),
                Row.of(2, 1, "y"));
        assertThat(sql.error(COPY)).contains("ON CONFLICT DO DEDUPLICATE");
        sql.run(COPY + " ON CONFLICT DO DEDUPLICATE");
        assertThat(rows()).containsExactly("2, 1, y");

        sql.run(
                "CREATE TABLE s (id INT, v INT, a STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)");
        assertThat(
                        sql.error(
                                "INSERT INTO t SELECT MAX(id), MAX(v), a FROM s GROUP BY a ON CONFLICT DO NOTHING"))
                .contains("would both choose");
    }

    @ParameterizedTest
    @ValueSource(strings = {"LEGACY", "ADAPTIVE"})
    void underRejectTheMaterializerStaysAndARejectedUpdateKeepsItsRow(String strategy) {
        // A barrier between the two halves of an update would make the first one a delete.
        Sql sql =
                create("'sink.on-bad-row' = 'reject'")
                        .set("execution.checkpointing.interval", "1h")
                        .set("table.exec.sink.upsert-materialize-strategy.type", strategy)
                        .set("table.exec.sink.require-on-conflict", "false");
        changes(
                sql,
                COLUMNS,
                false,
                ChangelogMode.all(),
                Row.of(null, 1, "no key"),
                Row.of(-1, 1, "x"),
                Row.of(0, 1, "y"),
                Row.of(0, 2, "retracted"),
                delete(0, 2, "retracted"),
                delete(-1, 1, "x"),
                Row.of(2, 1, "old"),
                before(2, 1, "old"),
                after(2, null, "bad"),
                Row.of(3, 1, "deleted"),
                delete(3, 1, "deleted"),
                Row.of(3, null, "bad"),
                Row.of(4, 1, "moved"),
                before(4, 1, "moved"),
                after(5, 1, "moved"));

        sql.run(COPY);

        assertThat(rows()).containsExactly("0, 1, y", "2, 1, old", "5, 1, moved");
        assertThat(rejected())
                .containsExactly(
                        "+I {\"id\":3,\"v\":null,\"a\":\"bad\"}",
                        "+I {\"id\":null,\"v\":1,\"a\":\"no key\"}",
                        "+U {\"id\":2,\"v\":null,\"a\":\"bad\"}");
    }
}
