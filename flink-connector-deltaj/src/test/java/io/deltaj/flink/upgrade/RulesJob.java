package io.deltaj.flink.upgrade;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.types.Row;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The checked-in job with merge rules and rejected rows. It merges the events of the table {@code
 * in} into the table {@code out}. Its uids and its events are part of every generation that has it.
 */
final class RulesJob {
    static final String FOLDER = "rules";

    /** The events that the savepoint's table has. */
    static final List<Row> COMMITTED =
            List.of(
                    put(1, 1, "a1", null),
                    put(2, 1, "a2", "b2"),
                    delete(3, 5),
                    put(4, -1, "bad", null));

    /** The events that are pending in the savepoint. */
    static final List<Row> PENDING =
            List.of(
                    put(1, 2, null, "b1"),
                    delete(2, 9),
                    put(5, 1, "a5", null),
                    put(6, -1, "bad", null));

    private RulesJob() {}

    static Row put(int id, int seq, String a, String b) {
        return Row.of(id, seq, a, b, "u");
    }

    private static Row delete(int id, int seq) {
        return Row.of(id, seq, null, null, "d");
    }

    /** Creates both tables, and returns {@code in}. */
    static Table createTables(Path folder) {
        String columns = "id INT NOT NULL, seq INT, a STRING, b STRING";
        TestTables.create(
                folder.resolve("out"),
                columns,
                Map.of(
                        "delta.enableDeletionVectors", "true",
                        "delta.enableChangeDataFeed", "true",
                        "delta.constraints.positive", "seq > 0"));
        return TestTables.create(folder.resolve("in"), columns + ", op STRING");
    }

    static JobClient start(Path folder, Map<String, String> settings) throws Exception {
        DeltaSource source =
                DeltaSource.builder(folder.resolve("in").toString())
                        .changes(ChangeMode.APPEND)
                        .pollInterval(Duration.ofMillis(20))
                        .build();
        DeltaSink sink =
                DeltaSink.builder(folder.resolve("out").toString(), source.getRowType())
                        .primaryKey("id")
                        .option("sink.order-by", "seq")
                        // The checked-in deletes must be remembered for as long as this test runs.
                        .option("sink.order-retention", "36500 d")
                        .option("sink.merge", "partial")
                        .option("sink.delete-when", "op = 'd'")
                        .option("sink.on-bad-row", "reject")
                        .autoCompact(false)
                        .build();
        return CopyJob.start(source, sink, settings);
    }
}
