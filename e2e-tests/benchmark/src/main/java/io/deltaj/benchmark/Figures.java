package io.deltaj.benchmark;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** Medians, and the rows of the growth table. */
public final class Figures {
    static final String GROWTH_HEADER =
            "| Measurement | Size | At that size | At ten times |\n|---|--:|--:|--:|\n";

    private Figures() {}

    public static double median(double... samples) {
        double[] sorted = Arrays.stream(samples).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    public static <T> double median(List<T> samples, ToDoubleFunction<T> figure) {
        return median(samples.stream().mapToDouble(figure).toArray());
    }

    /** Prints what was measured at a size, and at ten times that size. */
    public static void printGrowth(
            String title, long size, String ofWhat, String unit, double[] figures) {
        System.out.printf(
                Locale.ROOT,
                "| %s | %,d %s | %.2f %s | %.2f %s |%n",
                title,
                size,
                ofWhat,
                figures[0],
                unit,
                figures[1],
                unit);
    }
}
