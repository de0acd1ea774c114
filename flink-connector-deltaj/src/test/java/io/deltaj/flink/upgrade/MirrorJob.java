package io.deltaj.flink.upgrade;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.flink.sync.DeltaSyncSink;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.testing.TestTables;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The job of a sink of many tables whose savepoints are checked in. Each row of {@code in} is a
 * command for the warehouse {@code out}. The savepoint has rows and alterations pending.
 */
final class MirrorJob {
    static final String FOLDER = "mirror";
    static final List<Row> COMMITTED =
            commands("put 1", "put 2", "log 1", "temp 1", "again 1", "late 1");
    static final List<Row> PENDING =
            commands(
                    "put 3",
                    "rename 0",
                    "renamed 2",
                    "remove 0",
                    "kept 1",
                    "truncate 0",
                    "log 2",
                    "drop-temp 0",
                    "drop-again 0",
                    "again 2",
                    "keyed 2");

    private static final SourceSchema FIRST = schema("id INT NOT NULL, name STRING, old INT", "id");
    private static final SourceSchema RENAMED =
            schema("id INT NOT NULL, title STRING, added INT", "id");
    private static final SourceSchema IDS = schema("id INT NOT NULL");

    private MirrorJob() {}

    static List<Row> commands(String... commands) {
        return Stream.of(commands)
                .map(command -> command.split(" "))
                .map(words -> Row.of(words[0], Integer.valueOf(words[1])))
                .toList();
    }

    static JobClient start(Path folder, Map<String, String> settings) throws Exception {
        DeltaSource source =
                DeltaSource.builder(folder.resolve("in").toString())
                        .changes(ChangeMode.APPEND)
                        .pollInterval(Duration.ofMillis(20))
                        .build();
        Map<String, String> catalog = Map.of("warehouse", folder.resolve("out").toString());
        return CopyJob.start(
                source,
                DeltaSyncSink.builder(catalog, MirrorJob::toEvents)
                        .option("sink.auto-compact", "false")
                        .build(),
                settings);
    }

    private static void toEvents(RowData command, Collector<SyncEvent> out) {
        String word = command.getString(0).toString();
        int id = command.getInt(1);
        SourceTable items = table("items");
        out.collect(
                switch (word) {
                    case "put" -> SyncEvent.row(items, FIRST, TestTables.row(id, "first", id));
                    case "rename" -> new SyncEvent.RenameColumn(items, "name", "title");
                    case "renamed" ->
                            SyncEvent.row(
                                    items,
                                    RENAMED.withDefaults(TestTables.row(null, null, 7)),
                                    TestTables.row(id, "second", id));
                    case "kept" ->
                            SyncEvent.row(items, RENAMED, TestTables.row(id, null, 9))
                                    .keeping(List.of("title"));
                    case "remove" -> new SyncEvent.DropColumn(items, "old");
                    case "truncate" ->
                            new SyncEvent.TruncateTable(table("log"), new SourcePosition(15, 15));
                    case "drop-temp" -> new SyncEvent.DropTable(table("temp"));
                    case "drop-again" -> new SyncEvent.DropTable(table("again"));
                    case "keyed" ->
                            SyncEvent.row(
                                    table("late"),
                                    schema("id INT NOT NULL", "id"),
                                    TestTables.row(id));
                    default ->
                            SyncEvent.row(table(word), IDS, TestTables.row(id))
                                    .at(new SourcePosition(10L * id, 10L * id));
                });
    }

    private static SourceTable table(String name) {
        return SourceTable.of("shop", name);
    }

    private static SourceSchema schema(String columns, String... key) {
        return SourceSchema.of(TestTables.rowType(columns), key);
    }
}
