package io.deltaj.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Warms every system up on a scenario, then lets them take turns. Arguments are {@code key=value}.
 */
public final class Benchmark {
    private static final double WARM_UP_SCALE = 0.2;
    private static final Map<String, List<String>> GROUPS =
            Map.of(
                    "growth",
                            List.of(
                                    "commit",
                                    "planning",
                                    "memory",
                                    "keys",
                                    "latency",
                                    "onerow",
                                    "history"),
                    "upserts",
                            List.of(
                                    "upsert1",
                                    "upsert20",
                                    "uuid1",
                                    "uuid20",
                                    "keys",
                                    "onerow",
                                    "history",
                                    "shares",
                                    "backfill"),
                    "many", List.of("thousand", "parallel", "manyappend", "manyupsert", "onetable"),
                    "rules",
                            List.of(
                                    "ordered1",
                                    "ordered20",
                                    "partial1",
                                    "partial20",
                                    "rejectappend",
                                    "rejectupsert"));

    private final Map<String, String> arguments =
            new HashMap<>(
                    Map.of(
                            "rounds",
                            "3",
                            "scale",
                            "1",
                            "only",
                            "",
                            "systems",
                            "",
                            "jvm",
                            "",
                            "flights",
                            "",
                            "connector",
                            ""));
    private final Map<Engine, WorkerProcess> workers = new EnumMap<>(Engine.class);

    private interface Step {
        void run() throws IOException;
    }

    private Benchmark(String[] args) {
        for (String arg : args) {
            String[] pair = arg.split("=", 2);
            if (pair.length < 2
                    || !(arguments.containsKey(pair[0])
                            || List.of("flink", "build").contains(pair[0]))) {
                throw new IllegalArgumentException(
                        "'" + arg + "' is not key=value with a key of " + arguments.keySet());
            }
            arguments.put(pair[0], pair[1]);
        }
    }

    public static void main(String[] args) throws IOException {
        new Benchmark(args).run();
    }

    private void run() throws IOException {
        Path build = Path.of(argument("build")).toAbsolutePath();
        Path work = build.resolve("work");
        List<String> jvm =
                argument("jvm").isEmpty() ? List.of() : List.of(argument("jvm").split(" "));
        Launcher launcher =
                new Launcher(Path.of(argument("flink")), build, argument("connector"), jvm);
        double scale = Double.parseDouble(argument("scale"));
        int rounds = Integer.parseInt(argument("rounds"));

        requireKnown("systems", Stream.of(Engine.values()).map(Engine::id).toList());

        WorkFolders.delete(work);
        Report report = new Report();
        StringBuilder tables = new StringBuilder();
        // Saved after each step, so that an interrupted run leaves what it has measured.
        Step save =
                () -> {
                    Files.writeString(build.resolve("performance.svg"), report.svg());
                    Files.writeString(build.resolve("performance.md"), report.markdown() + tables);
                };
        throughput(launcher, work, scale, rounds, report, save);
        System.out.print(report.markdown());
        String header = "";
        for (Measurement measurement : Measurement.values()) {
            for (Engine engine : measurement.engines) {
                if (selects("only", measurement.id()) && selects("systems", engine.id())) {
                    if (!header.equals(measurement.header)) {
                        header = measurement.header;
                        System.out.print('\n' + header);
                        tables.append('\n').append(header);
                    }
                    WorkFolders.delete(work);
                    tables.append(
                            measurement.take(
                                    launcher, new TrialArguments(work, scale, rounds, engine)));
                    save.run();
                }
            }
        }
        WorkFolders.delete(work);
    }

    private void throughput(
            Launcher launcher, Path work, double scale, int rounds, Report report, Step save)
            throws IOException {
        List<Scenario> warmUps = scenarios(scale * WARM_UP_SCALE, work.resolve("few-flights"));
        List<Scenario> scenarios = scenarios(scale, work.resolve("flights"));
        if (scenarios.isEmpty()) {
            return;
        }
        // A measured JVM that ran these queries would compile its code for them too.
        try (WorkerProcess referee = new WorkerProcess("EXPECTED", Engine.DELTAJ, launcher)) {
            for (Engine engine : Engine.values()) {
                if (selects("systems", engine.id()) && scenarios.stream().anyMatch(engine::runs)) {
                    workers.put(engine, new WorkerProcess(engine.name(), engine, launcher));
                }
            }
            if (selects("only", "flights")) {
                Flights.check(work.resolve("flights"), Flights.copies(scale), referee);
            }
            for (int i = 0; i < scenarios.size(); i++) {
                System.err.println("Warming up");
                play(warmUps.get(i), referee, 1, work.resolve("tables"), new Report());
                System.err.println("Measuring");
                play(scenarios.get(i), referee, rounds, work.resolve("tables"), report);
                save.run();
            }
        } finally {
            for (WorkerProcess worker : workers.values()) {
                worker.close();
            }
        }
    }

    private void play(
            Scenario scenario, WorkerProcess referee, int rounds, Path folder, Report report)
            throws IOException {
        List<String> checksums = Trial.expectedChecksums(scenario, referee);
        List<Trial> trials = new ArrayList<>();
        for (Map.Entry<Engine, WorkerProcess> worker : workers.entrySet()) {
            if (worker.getKey().runs(scenario)) {
                trials.add(new Trial(scenario, worker.getKey(), worker.getValue(), folder));
            }
        }
        if (scenario.rule() == Rule.CHECKED) {
            for (Trial trial : trials) {
                new RejectTrial(trial, checksums)
                        .play(
                                rounds * RejectTrial.PAIRS_PER_ROUND,
                                scenario.write(),
                                report.rejectCosts);
            }
            return;
        }
        for (int round = 0; round < rounds; round++) {
            for (Trial trial : trials) {
                trial.round(round == 0, checksums, report);
            }
            Collections.rotate(trials, 1);
        }
        for (Trial trial : trials) {
            trial.deleteTable();
        }
    }

    private List<Scenario> scenarios(double scale, Path flights) throws IOException {
        List<Scenario> all = Scenario.all(scale, flights, Flights.copies(scale));
        requireKnown(
                "only",
                Stream.of(
                                all.stream().map(Scenario::id),
                                Stream.of(Measurement.values()).map(Measurement::id),
                                GROUPS.keySet().stream())
                        .flatMap(names -> names)
                        .toList());
        if (selects("only", "flights")) {
            if (argument("flights").isEmpty()) {
                throw new IllegalArgumentException(
                        "Name flights-3m.parquet with flights=FILE, or leave it out with only=.");
            }
            Flights.writeTable(Path.of(argument("flights")), flights, Flights.copies(scale));
        }
        return all.stream().filter(scenario -> selects("only", scenario.id())).toList();
    }

    private void requireKnown(String key, List<String> known) {
        if (!argument(key).isEmpty() && !known.containsAll(List.of(argument(key).split(",")))) {
            throw new IllegalArgumentException(
                    "'" + key + "=" + argument(key) + "' names something other than " + known);
        }
    }

    private boolean selects(String key, String name) {
        return argument(key).isEmpty()
                || Stream.of(argument(key).split(","))
                        .anyMatch(
                                given -> GROUPS.getOrDefault(given, List.of(given)).contains(name));
    }

    private String argument(String key) {
        return Objects.requireNonNull(arguments.get(key), key);
    }
}
