package io.deltaj.benchmark;

import java.util.List;
import java.util.Locale;

/** Ratios of speeds as bars, in SVG. */
final class Chart {
    private static final int ROW_HEIGHT = 28;
    private static final int LABEL_WIDTH = 300;
    private static final int BAR_WIDTH = 360;

    record Bar(String work, double ratio, String against) {}

    private Chart() {}

    static String svg(List<Bar> bars) {
        double unit = BAR_WIDTH / bars.stream().mapToDouble(Bar::ratio).reduce(1, Math::max);
        int height = (bars.size() + 2) * ROW_HEIGHT;
        StringBuilder svg =
                new StringBuilder(
                        String.format(
                                Locale.ROOT,
                                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'"
                                        + " font-family='sans-serif' font-size='13'>%n<rect"
                                        + " width='100%%' height='100%%' fill='white'/>%n<text x='%d'"
                                        + " y='18' font-weight='bold'>deltaj's speed as a multiple of"
                                        + " the named system's (dashed)</text>%n",
                                LABEL_WIDTH + BAR_WIDTH + 240,
                                height,
                                LABEL_WIDTH));
        int y = ROW_HEIGHT + 4;
        for (Bar bar : bars) {
            double width = bar.ratio() * unit;
            svg.append(
                    String.format(
                            Locale.ROOT,
                            "<text x='%d' y='%d' text-anchor='end'>%s</text><rect x='%d' y='%d'"
                                    + " width='%.1f' height='20' fill='#4a90c2'/><text x='%.1f'"
                                    + " y='%d'>%.2f× %s</text>%n",
                            LABEL_WIDTH - 8,
                            y + 15,
                            bar.work(),
                            LABEL_WIDTH,
                            y,
                            width,
                            LABEL_WIDTH + Math.max(width, unit) + 6,
                            y + 15,
                            bar.ratio(),
                            bar.against()));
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
}
