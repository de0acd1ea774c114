package io.deltaj.benchmark.cpu;

import io.deltaj.benchmark.cpu.ThreadTimes.Usage;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The CPU seconds of a sink between two moments. A thread of the connector counts for the task that
 * started it.
 *
 * @param busiest the time of the one thread that had the most
 * @param byKind the time of each kind of thread, also of those that do not count
 */
public record SinkCpu(
        double writers, double committer, double busiest, Map<String, Double> byKind) {
    private static final Pattern CONNECTOR_THREAD =
            Pattern.compile("(?i)^deltaj|^iceberg|^paimon|compact|thread-pool|^AsyncOutputStream");
    private static final Pattern COMMITTER_TASK = Pattern.compile("Committer|Aggregator");

    private enum Role {
        WRITERS,
        COMMITTER,
        OTHER
    }

    public static SinkCpu between(ThreadTimes start, ThreadTimes end) {
        double writers = 0;
        double committer = 0;
        double busiest = 0;
        Map<String, Double> byKind = new TreeMap<>();
        for (Usage usage : end.since(start)) {
            double seconds = usage.nanos() / 1e9;
            Role role = role(usage);
            writers += role == Role.WRITERS ? seconds : 0;
            committer += role == Role.COMMITTER ? seconds : 0;
            busiest = role == Role.OTHER ? busiest : Math.max(busiest, seconds);
            byKind.merge(role + " " + usage.thread().replaceAll("\\d+", "N"), seconds, Double::sum);
        }
        if (writers == 0 || committer == 0) {
            throw new IllegalStateException("No writer or no committer is among " + byKind);
        }
        return new SinkCpu(writers, committer, busiest, byKind);
    }

    private static Role role(Usage usage) {
        boolean own =
                usage.thread().equals(usage.task())
                        || CONNECTOR_THREAD.matcher(usage.thread()).find();
        if (!own || usage.task().startsWith("Source")) {
            return Role.OTHER;
        }
        if (!COMMITTER_TASK.matcher(usage.task()).find()) {
            return Role.WRITERS;
        }
        // Flink runs a committer for each writer, and all but the first only pass barriers on.
        return usage.task().contains("(1/") ? Role.COMMITTER : Role.OTHER;
    }

    public double total() {
        return writers + committer;
    }

    public String describe() {
        StringBuilder text = new StringBuilder();
        byKind.forEach(
                (kind, seconds) ->
                        text.append(String.format(Locale.ROOT, "%8.3f s %s%n", seconds, kind)));
        return text.toString();
    }
}
