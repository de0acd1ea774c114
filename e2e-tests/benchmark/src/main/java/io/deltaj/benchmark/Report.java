package io.deltaj.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The medians of all rounds, as Markdown tables and as a chart. */
final class Report {
    private record Sample(Run run, long bytes) {}

    private record Result(Engine engine, double wall, double cpu, double bytes) {}

    /** deltaj and a peer at one kind of work. */
    private record Duel(Scenario.Work work, Result ours, Result peer) {
        double ratio() {
            return speed(ours) / speed(peer);
        }

        /** In millions of rows a second, of CPU time where that is what the work compares. */
        double speed(Result result) {
            return work.rows() / 1e6 / (work.byCpu() ? result.cpu() : result.wall());
        }

        String target() {
            boolean applies = work.targetPeer() == null || work.targetPeer() == peer.engine();
            return applies && work.target() > 0
                    ? String.format(Locale.ROOT, "%.1f", work.target())
                    : "";
        }
    }

    final RejectCosts rejectCosts = new RejectCosts();
    private final Map<Scenario.Work, Map<Engine, List<Sample>>> samples = new LinkedHashMap<>();

    void add(Scenario.Work work, Engine engine, Run run, long bytes) {
        System.err.printf(
                Locale.ROOT,
                "%-42s %-28s %6.2f s wall %6.2f s CPU %6.1f MB%n",
                work.title(),
                engine.title,
                run.wallSeconds(),
                run.cpuSeconds(),
                bytes / 1e6);
        samples.computeIfAbsent(work, w -> new EnumMap<>(Engine.class))
                .computeIfAbsent(engine, e -> new ArrayList<>())
                .add(new Sample(run, bytes));
    }

    String markdown() {
        if (samples.isEmpty()) {
            return rejectCosts.markdown();
        }
        StringBuilder text =
                new StringBuilder(
                        """
                        | Work | deltaj, M rows/s | Peer | Its M rows/s | Ratio | Target |
                        |---|--:|---|--:|--:|--:|
                        """);
        for (Duel duel : duels()) {
            text.append(
                    String.format(
                            Locale.ROOT,
                            "| %s | %.2f | %s | %.2f | %.2f | %s |%n",
                            duel.work().title(),
                            duel.speed(duel.ours()),
                            duel.peer().engine().title,
                            duel.speed(duel.peer()),
                            duel.ratio(),
                            duel.target()));
        }
        text.append(
                "\n| Work | System | Wall, s | CPU, s | Written, MB |\n|---|---|--:|--:|--:|\n");
        samples.forEach(
                (work, byEngine) ->
                        results(byEngine)
                                .forEach(
                                        result ->
                                                text.append(
                                                        String.format(
                                                                Locale.ROOT,
                                                                "| %s | %s | %.2f | %.2f | %s |%n",
                                                                work.title(),
                                                                result.engine().title,
                                                                result.wall(),
                                                                result.cpu(),
                                                                result.bytes() == 0
                                                                        ? ""
                                                                        : String.format(
                                                                                Locale.ROOT,
                                                                                "%.1f",
                                                                                result.bytes()
                                                                                        / 1e6)))));
        return text + rejectCosts.markdown();
    }

    String svg() {
        List<Chart.Bar> bars = new ArrayList<>();
        for (Duel duel : duels()) {
            bars.add(new Chart.Bar(duel.work().title(), duel.ratio(), duel.peer().engine().title));
        }
        bars.addAll(rejectCosts.bars());
        return Chart.svg(bars);
    }

    /** Each work has a duel with its best peer, and one with the peer that its target names. */
    private List<Duel> duels() {
        List<Duel> duels = new ArrayList<>();
        samples.forEach(
                (work, byEngine) -> {
                    List<Result> results = results(byEngine);
                    if (results.size() > 1 && results.get(0).engine() == Engine.DELTAJ) {
                        Comparator<Result> cost =
                                Comparator.comparingDouble(
                                        work.byCpu() ? Result::cpu : Result::wall);
                        List<Result> peers = results.subList(1, results.size());
                        Result best = Collections.min(peers, cost);
                        for (Result peer : peers) {
                            if (peer.equals(best) || peer.engine() == work.targetPeer()) {
                                duels.add(new Duel(work, results.get(0), peer));
                            }
                        }
                    }
                });
        return duels;
    }

    private static List<Result> results(Map<Engine, List<Sample>> byEngine) {
        return byEngine.entrySet().stream()
                .map(
                        e ->
                                new Result(
                                        e.getKey(),
                                        Figures.median(e.getValue(), s -> s.run().wallSeconds()),
                                        Figures.median(e.getValue(), s -> s.run().cpuSeconds()),
                                        Figures.median(e.getValue(), Sample::bytes)))
                .toList();
    }
}
