package io.deltaj.benchmark.upsert;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Engine;
import io.deltaj.benchmark.Job;
import io.deltaj.benchmark.Run;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.WorkFolders;
import io.deltaj.benchmark.connector.ChecksumSink;
import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;

import org.apache.flink.table.data.RowData;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/** One system's table of events with the keys from 0 on, which is loaded once and can be reset. */
final class KeyedTable {
    static final String NAME = "t.db.t";

    private static final int LOAD_COMMITS = 5;

    final long keys;
    private final Cluster cluster;
    private final Engine engine;
    private final String columns;
    private final int writers;
    private final Path warehouse;
    private final Path loaded;
    private final double loadSeconds;

    /** Loads the table. Its columns are the flat or the narrow ones of {@link Events}. */
    KeyedTable(Cluster cluster, TrialArguments arguments, String columns, long keys, int writers)
            throws Exception {
        this.cluster = cluster;
        this.engine = arguments.engine();
        this.columns = columns;
        this.keys = keys;
        this.writers = writers;
        Path folder = Files.createTempDirectory(Files.createDirectories(arguments.folder()), "t");
        this.warehouse = Files.createDirectory(folder.resolve("table"));
        this.loaded = folder.resolve("loaded");
        this.loadSeconds =
                insert("streaming", EventStream.flat(keys, LOAD_COMMITS), engine.loadHint())
                        .finish()
                        .wallSeconds();
        WorkFolders.copy(warehouse, loaded);
    }

    double loadSeconds() {
        return loadSeconds;
    }

    /** Returns the folder of a table of deltaj's. */
    Path folder() {
        return warehouse.resolve("db.db/t");
    }

    /**
     * Brings back the loaded table, with the change feed if that is wanted and the system has one.
     */
    void reset(boolean changeFeed) throws Exception {
        WorkFolders.delete(warehouse);
        WorkFolders.copy(loaded, warehouse);
        if (changeFeed && engine.changeFeed().isPresent()) {
            statements("ALTER TABLE " + NAME + " SET (" + engine.changeFeed().orElseThrow() + ")")
                    .forEach(cluster.session("batch")::executeSql);
        }
    }

    Job upsert(String mode, EventStream events) throws Exception {
        return insert(mode, events, "");
    }

    /** Runs a batch job whose last statement is an INSERT. */
    Run run(String... statements) throws Exception {
        return cluster.start("batch", writers, statements(statements)).finish();
    }

    /** Runs a query into the checksum table, after any statements that it needs. */
    Run query(String resultColumns, String query, String... before) throws Exception {
        List<String> all = statements(before);
        all.add(
                "CREATE TEMPORARY TABLE checksum ("
                        + resultColumns
                        + ") WITH ('connector' = 'benchmark')");
        all.add("INSERT INTO checksum " + query);
        return cluster.run("batch", all);
    }

    /** Returns the checksum of a table that holds exactly the given row for each key. */
    String checksumOf(LongFunction<RowData> rowOfKey) {
        return ChecksumSink.expect(columns, keys, rowOfKey);
    }

    /** Reads every row, and throws unless they have this checksum. */
    void check(String checksum) throws Exception {
        require(query(columns, "SELECT * FROM " + NAME), checksum);
    }

    void require(Run read, String checksum) {
        if (!read.checksum().equals(checksum)) {
            throw new IllegalStateException(
                    "%s read %s, not %s".formatted(engine.title, read.checksum(), checksum));
        }
    }

    private Job insert(String mode, EventStream events, String hint) throws Exception {
        String fields = columns.equals(Events.NARROW_COLUMNS) ? "id, user_id" : "*";
        return cluster.start(
                mode,
                writers,
                statements(
                        "CREATE TEMPORARY TABLE input (%s) WITH (%s)"
                                .formatted(Events.FLAT_COLUMNS, events.options()),
                        "INSERT INTO %s %s SELECT %s FROM input".formatted(NAME, hint, fields)));
    }

    private List<String> statements(String... more) {
        List<String> all = new ArrayList<>(engine.declareKeyed("t", warehouse, columns, writers));
        all.addAll(List.of(more));
        return all;
    }
}
