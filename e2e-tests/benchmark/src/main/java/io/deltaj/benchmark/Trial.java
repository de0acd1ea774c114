package io.deltaj.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * One system's part in one scenario. Every round starts from the same files, and so do scenarios
 * with the same preload and rule.
 */
final class Trial {
    private final Scenario scenario;
    private final Engine engine;
    private final WorkerProcess worker;
    private final Path table;
    private final Path origin;

    Trial(Scenario scenario, Engine engine, WorkerProcess worker, Path folder) throws IOException {
        this.scenario = scenario;
        this.engine = engine;
        this.worker = worker;
        this.table = folder.resolve(engine + "/table");
        String preload = scenario.rule() + " " + scenario.preload();
        this.origin =
                folder.resolve(engine + "/" + UUID.nameUUIDFromBytes(preload.getBytes(UTF_8)));
        if (scenario.preload() != null && !Files.exists(origin)) {
            WorkFolders.delete(table);
            // A keyed table is loaded in its place, since Iceberg's metadata holds absolute paths.
            Path loaded = Files.createDirectories(scenario.keyed() ? table : origin);
            worker.run(
                    "streaming",
                    join(
                            declare("o", loaded),
                            source(scenario, scenario.preload()),
                            "INSERT INTO o.db.t SELECT * FROM input"));
            if (scenario.keyed()) {
                Files.move(table, origin);
            }
        }
    }

    /** Returns the checksum of each query, computed straight from the scenario's source. */
    static List<String> expectedChecksums(Scenario scenario, WorkerProcess worker)
            throws IOException {
        List<String> checksums = new ArrayList<>();
        for (Scenario.Query query : scenario.queries()) {
            checksums.add(
                    read(worker, List.of(source(scenario, scenario.expected())), query, "input")
                            .checksum());
        }
        return checksums;
    }

    void round(boolean first, List<String> checksums, Report report) throws IOException {
        reset();
        long before = WorkFolders.size(table);
        Run write = write("");
        report.add(scenario.write(), engine, write, WorkFolders.size(table) - before);

        for (int i = 0; i < checksums.size(); i++) {
            Scenario.Query query = scenario.queries().get(i);
            // Reading a keyed table can take a peer many times as long as writing it.
            if (!first && engine != Engine.DELTAJ && scenario.keyed() && query.work() == null) {
                continue;
            }
            Run read = check(query, checksums.get(i));
            if (query.work() != null) {
                report.add(query.work(), engine, read, 0);
            }
        }
    }

    /** Brings back the table as it is before the clock starts. */
    void reset() throws IOException {
        WorkFolders.delete(table);
        if (scenario.keyed()) {
            WorkFolders.copy(origin, table);
        }
        Files.createDirectories(table);
    }

    /** Runs the timed statement, with a hint on its target. */
    Run write(String hint) throws IOException {
        List<String> declared = new ArrayList<>(declare("t", table));
        if (scenario.input() == null) {
            declared.addAll(declare("o", origin));
            return worker.run("batch", join(declared, insertion(hint, "SELECT * FROM o.db.t")));
        }
        return worker.run(
                "streaming",
                join(
                        declared,
                        source(scenario, scenario.input()),
                        insertion(hint, "SELECT * FROM input")));
    }

    void insert(String hint, String values) throws IOException {
        worker.run("streaming", join(declare("t", table), insertion(hint, values)));
    }

    /** Throws unless every query of the table has its checksum. */
    void check(List<String> checksums) throws IOException {
        for (int i = 0; i < checksums.size(); i++) {
            check(scenario.queries().get(i), checksums.get(i));
        }
    }

    private Run check(Scenario.Query query, String checksum) throws IOException {
        Run read = read(worker, declare("t", table), query, "t.db.t");
        if (!read.checksum().equals(checksum)) {
            throw new IllegalStateException(
                    "%s read %s in '%s', not %s"
                            .formatted(engine.title, read.checksum(), scenario.id(), checksum));
        }
        return read;
    }

    void deleteTable() throws IOException {
        WorkFolders.delete(table);
    }

    private static Run read(
            WorkerProcess worker, List<String> declared, Scenario.Query query, String from)
            throws IOException {
        return worker.run(
                "batch",
                join(
                        declared,
                        "CREATE TEMPORARY TABLE checksum ("
                                + query.columns()
                                + ") WITH ('connector' = 'benchmark')",
                        "INSERT INTO checksum " + query.select().replace("%s", from)));
    }

    private List<String> declare(String name, Path folder) {
        return engine.declare(name, folder, scenario);
    }

    private static String insertion(String hint, String query) {
        return "INSERT INTO t.db.t " + hint + " " + query;
    }

    private static String source(Scenario scenario, String options) {
        return "CREATE TEMPORARY TABLE input (" + scenario.columns() + ") WITH (" + options + ")";
    }

    private static List<String> join(List<String> first, String... more) {
        List<String> all = new ArrayList<>(first);
        all.addAll(List.of(more));
        return all;
    }
}
