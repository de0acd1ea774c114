package io.deltaj.benchmark;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The medians of all rounds, as Markdown tables and as a chart. */
final class Report {
    private static final int ROW_HEIGHT = 28;
    private static final int LABEL_WIDTH = 260;
    private static final int BAR_WIDTH = 360;

    private record Sample(Run run, long bytes) {}

    private record Result(Engine engine, double wall, double cpu, double bytes) {}

    /** deltaj and the best peer at one kind of work. */
    private record Duel(Scenario.Work work, Result ours, Result peer) {
        double ratio() {
            return speed(ours) / speed(peer);
        }

        /** In millions of rows a second, of CPU time where that is what the work compares. */
        double speed(Result result) {
            return work.rows() / 1e6 / (work.byCpu() ? result.cpu() : result.wall());
        }
    }

    private final Map<Scenario.Work, Map<Engine, List<Sample>>> samples = new LinkedHashMap<>();

    void add(Scenario.Work work, Engine engine, Run run, long bytes) {
        System.err.printf(
                Locale.ROOT,
                "%-34s %-28s %6.2f s wall %6.2f s CPU %6.1f MB%n",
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
            return "";
        }
        StringBuilder text =
                new StringBuilder(
                        """
                        | Work | deltaj, M rows/s | Best peer | Its M rows/s | Ratio | Target |
                        |---|--:|---|--:|--:|--:|
                        """);
        for (Duel duel : duels()) {
            text.append(
                    String.format(
                            Locale.ROOT,
                            "| %s | %.2f | %s | %.2f | %.2f | %.1f |%n",
                            duel.work().title(),
                            duel.speed(duel.ours()),
                            duel.peer().engine().title,
                            duel.speed(duel.peer()),
                            duel.ratio(),
                            duel.work().target()));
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
        return text.toString();
    }

    String svg() {
        List<Duel> duels = duels();
        double unit = BAR_WIDTH / duels.stream().mapToDouble(Duel::ratio).reduce(1, Math::max);
        int height = (duels.size() + 2) * ROW_HEIGHT;
        StringBuilder svg =
                new StringBuilder(
                        String.format(
                                Locale.ROOT,
                                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'"
                                        + " font-family='sans-serif' font-size='13'>%n<rect"
                                        + " width='100%%' height='100%%' fill='white'/>%n<text x='%d'"
                                        + " y='18' font-weight='bold'>deltaj's speed as a multiple of"
                                        + " the best peer's (dashed)</text>%n",
                                LABEL_WIDTH + BAR_WIDTH + 240,
                                height,
                                LABEL_WIDTH));
        int y = ROW_HEIGHT + 4;
        for (Duel duel : duels) {
            double width = duel.ratio() * unit;
            svg.append(
                    String.format(
                            Locale.ROOT,
                            "<text x='%d' y='%d' text-anchor='end'>%s</text><rect x='%d' y='%d'"
                                    + " width='%.1f' height='20' fill='#4a90c2'/><text x='%.1f'"
                                    + " y='%d'>%.2f× %s</text>%n",
                            LABEL_WIDTH - 8,
                            y + 15,
                            duel.work().title(),
                            LABEL_WIDTH,
                            y,
                            width,
                            LABEL_WIDTH + Math.max(width, unit) + 6,
                            y + 15,
                            duel.ratio(),
                            duel.peer().engine().title));
            y += ROW_HEIGHT;
        }
        return svg.append(
                        String.format(
                                Locale.ROOT,
                                "<path d='M%.1f %d V%d' stroke='black' stroke-dasharray='4"
                                        + " 3'/>%n</svg>%n",
                                LABEL_WIDTH + unit,
                                ROW_HEIGHT,
                                y))
                .toString();
    }

    private List<Duel> duels() {
        List<Duel> duels = new ArrayList<>();
        samples.forEach(
                (work, byEngine) -> {
                    List<Result> results = results(byEngine);
                    if (results.size() > 1 && results.get(0).engine() == Engine.DELTAJ) {
                        Comparator<Result> cost =
                                Comparator.comparingDouble(
                                        work.byCpu() ? Result::cpu : Result::wall);
                        duels.add(
                                new Duel(
                                        work,
                                        results.get(0),
                                        results.stream().skip(1).min(cost).orElseThrow()));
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
