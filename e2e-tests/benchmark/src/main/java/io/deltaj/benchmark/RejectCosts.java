package io.deltaj.benchmark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** How much longer each work takes under {@code reject} than under {@code fail}, pair by pair. */
final class RejectCosts {
    private static final String HEADER =
            """

            | Work | Time | `fail`, s (quartiles) | `reject`, s (quartiles) | Cost of `reject` | 95% interval | Pairs | Target |
            |---|---|--:|--:|--:|--:|--:|--:|
            """;

    private record Pair(Run fail, Run reject) {}

    private final Map<Scenario.Work, List<Pair>> pairs = new LinkedHashMap<>();

    void add(Scenario.Work work, Run fail, Run reject) {
        System.err.printf(
                Locale.ROOT,
                "%-42s fail %6.2f s wall %6.2f s CPU, reject %6.2f s wall %6.2f s CPU%n",
                work.title(),
                fail.wallSeconds(),
                fail.cpuSeconds(),
                reject.wallSeconds(),
                reject.cpuSeconds());
        pairs.computeIfAbsent(work, w -> new ArrayList<>()).add(new Pair(fail, reject));
    }

    String markdown() {
        StringBuilder text = new StringBuilder(pairs.isEmpty() ? "" : HEADER);
        pairs.forEach(
                (work, runs) ->
                        text.append(row(work, "Wall", runs, Run::wallSeconds))
                                .append(row(work, "CPU", runs, Run::cpuSeconds)));
        return text.toString();
    }

    /** Returns the speed under {@code reject} as a multiple of that under {@code fail}. */
    List<Chart.Bar> bars() {
        List<Chart.Bar> bars = new ArrayList<>();
        pairs.forEach(
                (work, runs) ->
                        bars.add(
                                new Chart.Bar(
                                        work.title() + ", with reject",
                                        1 / Figures.median(ratios(runs, Run::wallSeconds)),
                                        "deltaj with fail")));
        return bars;
    }

    private static String row(
            Scenario.Work work, String clock, List<Pair> runs, ToDoubleFunction<Run> time) {
        double[] ratios = ratios(runs, time);
        int count = ratios.length;
        // The sign test's interval for a median, which a few disturbed runs do not widen.
        int outside = Math.max(0, (int) ((count - 1.96 * Math.sqrt(count)) / 2));
        return String.format(
                Locale.ROOT,
                "| %s | %s | %s | %s | %+.1f%% | %+.1f%% to %+.1f%% | %d | under %.0f%% |%n",
                work.title(),
                clock,
                spread(sorted(runs, pair -> time.applyAsDouble(pair.fail()))),
                spread(sorted(runs, pair -> time.applyAsDouble(pair.reject()))),
                percentOver(Figures.median(ratios)),
                percentOver(ratios[outside]),
                percentOver(ratios[count - 1 - outside]),
                count,
                percentOver(1 / work.target()));
    }

    private static String spread(double[] sorted) {
        int quarter = sorted.length / 4;
        return String.format(
                Locale.ROOT,
                "%.2f (%.2f to %.2f)",
                Figures.median(sorted),
                sorted[quarter],
                sorted[sorted.length - 1 - quarter]);
    }

    private static double[] ratios(List<Pair> runs, ToDoubleFunction<Run> time) {
        return sorted(
                runs, pair -> time.applyAsDouble(pair.reject()) / time.applyAsDouble(pair.fail()));
    }

    private static double[] sorted(List<Pair> runs, ToDoubleFunction<Pair> figure) {
        return runs.stream().mapToDouble(figure).sorted().toArray();
    }

    private static double percentOver(double ratio) {
        return 100 * (ratio - 1);
    }
}
