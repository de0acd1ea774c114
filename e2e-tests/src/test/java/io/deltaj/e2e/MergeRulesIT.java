package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.e2e.jobs.SqlJob;
import io.deltaj.testing.Await;
import io.deltaj.testing.Folders;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** A table that is written under {@code sink.order-by}, through crashes and beside Spark. */
class MergeRulesIT {
    private static final int KEYS = 2_000;
    private static final String COLUMNS = "id INT NOT NULL, seq BIGINT, amount INT, p STRING";
    private static final String EVENT_COLUMNS = COLUMNS + ", op STRING";
    private static final Map<String, String> RESTARTING =
            Map.of(
                    "execution.checkpointing.interval", "500ms",
                    "restart-strategy.type", "fixed-delay",
                    "restart-strategy.fixed-delay.attempts", "10",
                    "restart-strategy.fixed-delay.delay", "1s");

    @TempDir Path folder;

    private final Random random = new Random(14);
    private final Map<Integer, Event> newest = new HashMap<>();
    private final List<Integer> badAmounts = new ArrayList<>();
    private Path path;
    private String name;

    /** A bad event has a negative amount of its own, by which it is found among the rejects. */
    private record Event(int id, Long seq, int amount, boolean deletes) {
        Row row() {
            return Row.of(id, seq, amount, amount % 2 == 0 ? "a" : "b");
        }

        Row message() {
            return Row.join(row(), Row.of(deletes ? "d" : "u"));
        }
    }

    @BeforeEach
    void createTable() {
        path = folder.resolve("t");
        name = Spark.name(path);
        Map<String, String> properties =
                Map.of(
                        "delta.enableDeletionVectors", "true",
                        "delta.enableChangeDataFeed", "true",
                        "delta.checkpointInterval", "2",
                        "delta.constraints.paid", "amount >= 0");
        TestTables.create(path, COLUMNS, properties, "p");
    }

    @Test
    void shuffledEventsGiveTheNewestRowsThroughACrashAndAStartWithoutState() throws Exception {
        List<Event> events = new ArrayList<>();
        for (long seq = 1; seq <= 10 * KEYS; seq++) {
            events.add(new Event(random.nextInt(KEYS), seq, (int) seq, random.nextInt(4) == 0));
        }
        Collections.shuffle(events, random);
        Table topic = TestTables.create(folder.resolve("topic"), EVENT_COLUMNS);
        Table nextTopic = TestTables.create(folder.resolve("next"), EVENT_COLUMNS);

        try (FlinkProcesses flink = new FlinkProcesses(folder)) {
            publish(topic, events.subList(0, 3 * KEYS));
            String job = copy(flink, topic);
            awaitNewestRows(flink, job);
            long version = TestTables.open(path).snapshot().getVersion();
            // Events keep coming, so that the kill finds some on their way.
            int sent = 3 * KEYS;
            for (;
                    sent < 6 * KEYS && TestTables.open(path).snapshot().getVersion() < version + 2;
                    sent += 50) {
                publish(topic, events.subList(sent - 25, sent + 50));
            }
            publish(topic, events.subList(0, sent));
            flink.killTaskManager();
            publish(topic, events.subList(KEYS, 8 * KEYS));
            awaitNewestRows(flink, job);
            assertThat(flink.checkpoints(job, "restored")).isPositive();
            flink.cancel(job);

            Collections.shuffle(events, random);
            publish(nextTopic, events);
            awaitNewestRows(flink, copy(flink, nextTopic));
        }

        assertThat(Spark.rows("SELECT * FROM %s", name)).isEqualTo(newestRows());
        assertThat(
                        Spark.rows(
                                "SELECT CAST(get_json_object(row_json, '$.amount') AS INT) FROM %s",
                                Spark.name(rejects())))
                .isEqualTo(Spark.lines(badAmounts.stream().map(Row::of).toList()));
        rememberedDeletesOutliveSparksChanges(events, nextTopic);
    }

    private void rememberedDeletesOutliveSparksChanges(List<Event> events, Table topic)
            throws Exception {
        // A greater order makes each changed row stand against the replay.
        Spark.sql("UPDATE %s SET seq = seq + 1, amount = 0 WHERE id %% 7 = 0", name);
        Spark.sql(
                """
                MERGE INTO %s t USING (SELECT CAST(id AS INT) AS id FROM range(%d, %d)) s ON t.id = s.id
                WHEN MATCHED THEN UPDATE SET seq = t.seq + 1, amount = 1
                WHEN NOT MATCHED AND s.id >= %d THEN INSERT (id, seq, amount, p) VALUES (s.id, 1, 1, 'c')
                """,
                name, KEYS - 100, KEYS + 100, KEYS);
        Spark.sql("OPTIMIZE %s", name);
        Path stray = Folders.plant(path.resolve("stray.bin"), Duration.ZERO);
        Folders.ageAll(path, Duration.ofDays(30));
        Spark.sql("VACUUM %s", name);
        assertThat(stray).doesNotExist();
        List<String> rows = Spark.rows("SELECT * FROM %s", name);

        assertThat(events)
                .filteredOn(event -> !event.deletes() && newest.get(event.id()).deletes())
                .hasSizeGreaterThan(KEYS / 2);
        session()
                .run(topicDdl(topic))
                .run("INSERT INTO target SELECT * FROM topic WHERE op = 'u' AND amount >= 0");

        assertThat(Spark.rows("SELECT * FROM %s", name)).isEqualTo(rows).isNotEqualTo(newestRows());
        assertThat(TestTables.open(rejects()).rows()).hasSameSizeAs(badAmounts);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TRUNCATE TABLE %s",
                "DELETE FROM %s",
                "INSERT OVERWRITE %s VALUES (7, 1, 1, 'a')",
                "REPLACE TABLE %s (id INT NOT NULL, seq BIGINT, amount INT, p STRING) USING delta PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')",
                "RESTORE TABLE %s TO VERSION AS OF 0"
            })
    void sparkVoidsRememberedDeletesWhenItReplacesAllRows(String statement) {
        assertThat(oldPutReturnsAfter(() -> Spark.sql(statement, name))).isTrue();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "static  | INSERT INTO %s REPLACE WHERE p = 'a' VALUES (7, 1, 1, 'a')",
                "static  | INSERT OVERWRITE %s PARTITION (p = 'a') VALUES (7, 1, 1)",
                "dynamic | INSERT OVERWRITE %s VALUES (7, 1, 1, 'a')",
                "static  | DELETE FROM %s WHERE p = 'a'"
            })
    void sparkKeepsRememberedDeletesWhenItReplacesOnePartition(String mode, String statement) {
        Spark.sql("SET spark.sql.sources.partitionOverwriteMode = %s", mode);
        try {
            assertThat(oldPutReturnsAfter(() -> Spark.sql(statement, name))).isFalse();
        } finally {
            Spark.sql("RESET spark.sql.sources.partitionOverwriteMode");
        }
    }

    private boolean oldPutReturnsAfter(Runnable statement) {
        Sql flink = session();
        flink.run("INSERT INTO target VALUES (1, 9, 0, 'b', 'd'), (2, 1, 0, 'a', 'u')");
        statement.run();
        flink.run("INSERT INTO target VALUES (1, 8, 0, 'b', 'u'), (4, 1, 0, 'b', 'u')");

        List<Integer> ids = TestTables.open(path).ids();
        assertThat(ids).contains(4).doesNotContain(2);
        return ids.contains(1);
    }

    /**
     * Appends events in random order, with a put that breaks the constraint and a delete without an
     * order.
     */
    private void publish(Table topic, List<Event> events) {
        events.forEach(
                event -> newest.merge(event.id(), event, (a, b) -> a.seq() > b.seq() ? a : b));
        List<Event> all = new ArrayList<>(events);
        for (boolean deletes : List.of(false, true)) {
            int amount = -1 - badAmounts.size();
            badAmounts.add(amount);
            all.add(
                    new Event(
                            random.nextInt(KEYS),
                            deletes ? null : Long.MAX_VALUE,
                            amount,
                            deletes));
        }
        Collections.shuffle(all, random);
        topic.append(all.stream().map(Event::message).toList());
    }

    private String copy(FlinkProcesses flink, Table topic) throws Exception {
        return flink.submit(
                        SqlJob.class,
                        RESTARTING,
                        topicDdl(topic),
                        targetDdl(),
                        "INSERT INTO target SELECT * FROM topic")
                .get(0);
    }

    /** Waits three checkpoints longer, in which anything that is repeated would show. */
    private void awaitNewestRows(FlinkProcesses flink, String job) throws Exception {
        Table rejects = TestTables.open(rejects());
        Await.untilAsserted(
                () -> {
                    flink.state(job);
                    assertThat(TestTables.open(path).lines()).isEqualTo(newestRows());
                    assertThat(rejects.writtenRows()).isEqualTo(badAmounts.size());
                });
        int checkpoints = flink.checkpoints(job, "completed");
        Await.until(
                "more checkpoints", () -> flink.checkpoints(job, "completed") >= checkpoints + 3);
    }

    private List<String> newestRows() {
        return Spark.lines(
                newest.values().stream()
                        .filter(event -> !event.deletes())
                        .map(Event::row)
                        .toList());
    }

    private Path rejects() {
        return path.resolve("_deltaj/rejected");
    }

    private Sql session() {
        return Sql.batch(folder.resolve("lake")).run(targetDdl());
    }

    private static String topicDdl(Table topic) {
        return "CREATE TEMPORARY TABLE topic (%s) WITH ('connector' = 'deltaj', 'path' = '%s')"
                .formatted(EVENT_COLUMNS, topic.path());
    }

    private String targetDdl() {
        return """
                CREATE TEMPORARY TABLE target (%s, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (p)
                WITH ('connector' = 'deltaj', 'path' = '%s', 'sink.order-by' = 'seq',
                  'sink.delete-when' = 'op = ''d''', 'sink.on-bad-row' = 'reject')
                """
                .formatted(EVENT_COLUMNS, path);
    }
}
