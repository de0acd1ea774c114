package io.deltaj.e2e.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.replay.TurnRequest;
import io.deltaj.testing.Await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/**
 * Spark optimizes a table and deletes from it while a job upserts. Which rows a DELETE meets
 * depends on timing, so the check replays the table's change feed and holds each DELETE to its
 * condition.
 */
final class SparkBeside implements AutoCloseable {
    private static final int DELETED_EVERY = 7;
    private static final int VERSIONS_PER_QUERY = 50;

    private final Path folder;
    private final String table;
    private final AtomicInteger conflicts = new AtomicInteger();
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final FutureTask<Void> statements = new FutureTask<>(this::run);
    private volatile boolean hasOptimized;
    private volatile boolean hasDeleted;

    SparkBeside(Path folder) {
        this.folder = folder;
        this.table = Spark.name(folder);
        Thread thread = new Thread(statements, "spark-beside");
        thread.setDaemon(true);
        thread.start();
    }

    private Void run() throws InterruptedException {
        // Nobody follows this request up, as if its writer had crashed.
        String request = TurnRequest.opening("crashed", Duration.ofSeconds(1));
        Transaction.start(DeltaLog.forTable(folder.toString()))
                .commit(List.of(), Operation.of("REQUEST TURN").withTag(TurnRequest.TAG, request));
        do {
            hasOptimized |= wins("OPTIMIZE " + table);
            hasDeleted |= wins("DELETE FROM " + table + " WHERE v % " + DELETED_EVERY + " = 0");
        } while (!stopped.await(3, TimeUnit.SECONDS));
        return null;
    }

    private boolean wins(String statement) {
        try {
            Spark.sql(statement);
            return true;
        } catch (AssertionError failure) {
            if (!failure.getMessage().contains("DELTA_CONCURRENT")) {
                throw failure;
            }
            conflicts.incrementAndGet();
            return false;
        }
    }

    /** Spark loses most races against a running job, so call this while the job is down. */
    void awaitOneOfEach() {
        Await.until(
                "Spark has optimized and deleted",
                () -> statements.isDone() || (hasOptimized && hasDeleted));
    }

    @Override
    public void close() throws ExecutionException, InterruptedException {
        stopped.countDown();
        statements.get();
    }

    /** Checks the feed and the rows against the traffic, and returns what Spark got done. */
    String check(Traffic traffic) {
        DeltaLog log = DeltaLog.forTable(folder.toString());
        long latest = log.update().getVersion();
        Map<Object, List<Object>> rows = new HashMap<>();
        Set<Long> deletedValues = new HashSet<>();
        int optimizes = 0;
        int deletes = 0;
        Map<Object, List<List<Object>>> feed = Map.of();
        for (long version = 0; version <= latest; version++) {
            if (version % VERSIONS_PER_QUERY == 0) {
                feed = feed(version, Math.min(latest, version + VERSIONS_PER_QUERY - 1));
            }
            List<List<Object>> changes = feed.getOrDefault(version, List.of());
            CommitInfo commit = log.getCommitInfoAt(version);
            replay(version, changes, rows);
            if ("DELETE".equals(commit.operation())) {
                deletes++;
                assertThat(changes).allMatch(SparkBeside::isDeletable);
                assertThat(rows.values()).noneMatch(SparkBeside::isDeletable);
                changes.forEach(change -> deletedValues.add((Long) change.get(1)));
            } else if ("OPTIMIZE".equals(commit.operation())) {
                optimizes += commit.engineInfo().contains("Spark") ? 1 : 0;
                assertThat(changes).isEmpty();
            }
        }
        assertThat(List.of(optimizes, deletes, deletedValues.size())).allMatch(count -> count > 0);
        assertThat(Spark.rows("SELECT k, v, p FROM %s", table))
                .isEqualTo(traffic.accountsWithout(deletedValues))
                .isEqualTo(Spark.lines(List.copyOf(rows.values())));
        return "Spark committed %d OPTIMIZE and %d DELETE of %d rows, and had %s conflicts"
                .formatted(optimizes, deletes, deletedValues.size(), conflicts);
    }

    private Map<Object, List<List<Object>>> feed(long from, long to) {
        return Spark.sql(
                        "SELECT k, v, p, _change_type, _commit_version FROM table_changes('%s', %d, %d)",
                        table, from, to)
                .stream()
                .collect(Collectors.groupingBy(change -> change.get(4)));
    }

    private static void replay(
            long version, List<List<Object>> changes, Map<Object, List<Object>> rows) {
        Set<Object> updating = new HashSet<>();
        for (List<Object> change : changes) {
            if (isRetraction(change)) {
                assertThat(rows.remove(change.get(0)))
                        .as("the row that version %s retracts", version)
                        .isEqualTo(change.subList(0, 3));
                if (change.get(3).equals("update_preimage")) {
                    updating.add(change.get(0));
                }
            }
        }
        for (List<Object> change : changes) {
            if (!isRetraction(change)) {
                assertThat(rows.put(change.get(0), change.subList(0, 3))).as("%s", change).isNull();
                assertThat(change.get(3))
                        .as("%s", change)
                        .isEqualTo(updating.remove(change.get(0)) ? "update_postimage" : "insert");
            }
        }
        assertThat(updating).as("pre-images alone in version %s", version).isEmpty();
    }

    private static boolean isRetraction(List<Object> change) {
        return change.get(3).equals("delete") || change.get(3).equals("update_preimage");
    }

    private static boolean isDeletable(List<Object> row) {
        return (Long) row.get(1) % DELETED_EVERY == 0;
    }
}
