package io.deltaj.flink.options;

import static io.deltaj.flink.options.DeltaOptions.SCAN_CHANGES;
import static io.deltaj.flink.options.DeltaOptions.SCAN_CONSUMER_ID;
import static io.deltaj.flink.options.DeltaOptions.SCAN_END_TIMESTAMP;
import static io.deltaj.flink.options.DeltaOptions.SCAN_END_VERSION;
import static io.deltaj.flink.options.DeltaOptions.SCAN_READ_OPTIMIZED;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_OFFSET;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_TIMESTAMP;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_VERSION;
import static io.deltaj.flink.options.DeltaOptions.SCAN_TIMESTAMP;
import static io.deltaj.flink.options.DeltaOptions.SCAN_VERSION;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The part of a table's history that the options ask for, parsed without opening the table. */
@Internal
public sealed interface ReadRange extends Serializable {

    List<ConfigOption<?>> SNAPSHOT_OPTIONS =
            List.of(SCAN_VERSION, SCAN_TIMESTAMP, SCAN_READ_OPTIMIZED);
    List<ConfigOption<?>> START_OPTIONS =
            List.of(SCAN_START_VERSION, SCAN_START_TIMESTAMP, SCAN_START_OFFSET);
    List<ConfigOption<?>> END_OPTIONS = List.of(SCAN_END_VERSION, SCAN_END_TIMESTAMP);

    /** Every option that asks for something other than {@link Latest}. */
    List<ConfigOption<?>> OPTIONS =
            Stream.of(
                            SNAPSHOT_OPTIONS,
                            START_OPTIONS,
                            END_OPTIONS,
                            List.<ConfigOption<?>>of(SCAN_CHANGES, SCAN_CONSUMER_ID))
                    .flatMap(List::stream)
                    .toList();

    /** The latest snapshot and, in an unbounded read, the rows that are appended after it. */
    record Latest() implements ReadRange {}

    /** One snapshot, at which even a streaming read ends. */
    sealed interface OneSnapshot extends ReadRange {}

    /** The newest snapshot without deletion vectors. */
    record ReadOptimized() implements OneSnapshot {}

    /** The snapshot at a version or a time. */
    sealed interface AsOf extends OneSnapshot {
        Snapshot snapshot(DeltaLog log);
    }

    /** The snapshot of a version. */
    record AsOfVersion(long version) implements AsOf {
        @Override
        public Snapshot snapshot(DeltaLog log) {
            return log.getSnapshotForVersionAsOf(version);
        }
    }

    /** The snapshot that was current at a time. */
    record AsOfTime(Instant time) implements AsOf {
        @Override
        public Snapshot snapshot(DeltaLog log) {
            return log.snapshotAt(time);
        }
    }

    /** Commits. Both bounds are null if only {@code scan.changes} or a consumer id is given. */
    record Incremental(@Nullable Start start, @Nullable End end) implements ReadRange {}

    /** Where an incremental read starts. */
    sealed interface Start extends Serializable {}

    /** Where an incremental read ends. */
    sealed interface End extends Serializable {}

    /** A start or an end. Both include the version. */
    record AtVersion(long version) implements Start, End {}

    /** A start, which includes commits at this time, or an end, which excludes them. */
    record AtTime(Instant time) implements Start, End {}

    /** The offset of an earlier read. Its format belongs to the source, which parses it. */
    record AtOffset(String json) implements Start {}

    /** A start that depends on the state of the log when the job is built. */
    enum LogEdge implements Start {
        EARLIEST_COMMIT,
        NEXT_COMMIT
    }

    /**
     * Parses the options.
     *
     * @param zone of timestamps without an offset
     * @throws IllegalArgumentException if they are malformed or contradict each other
     */
    static ReadRange of(TableOptions options, ZoneId zone) {
        atMostOne(options, SNAPSHOT_OPTIONS, "which snapshot to read");
        atMostOne(options, START_OPTIONS, "where to start");
        atMostOne(options, END_OPTIONS, "where to end");
        List<String> given = givenKeys(options, OPTIONS);
        if (given.isEmpty()) {
            return new Latest();
        }
        if (givenKeys(options, SNAPSHOT_OPTIONS).isEmpty()) {
            return new Incremental(start(options, zone), end(options, zone));
        }
        if (given.size() > 1) {
            throw options.invalid(
                            "'%s' reads one snapshot, but '%s' is for reading commits",
                            given.get(0), given.get(1))
                    .remedy("Remove one");
        }
        return options.find(SCAN_VERSION)
                .<ReadRange>map(AsOfVersion::new)
                .or(() -> time(options, SCAN_TIMESTAMP, zone).map(AsOfTime::new))
                .orElseGet(ReadOptimized::new);
    }

    /** Returns the keys of a group that are set to something other than their default. */
    static List<String> givenKeys(TableOptions options, List<ConfigOption<?>> group) {
        return group.stream()
                .filter(o -> options.find(o).filter(v -> !v.equals(o.defaultValue())).isPresent())
                .map(ConfigOption::key)
                .toList();
    }

    private static void atMostOne(TableOptions options, List<ConfigOption<?>> group, String what) {
        List<String> keys = givenKeys(options, group);
        if (keys.size() > 1) {
            throw options.invalid("'%s' and '%s' both say %s", keys.get(0), keys.get(1), what)
                    .remedy("Remove one");
        }
    }

    private static @Nullable Start start(TableOptions options, ZoneId zone) {
        return options.find(SCAN_START_VERSION)
                .map(text -> startVersion(options, text.strip()))
                .or(() -> time(options, SCAN_START_TIMESTAMP, zone).map(AtTime::new))
                .or(() -> options.find(SCAN_START_OFFSET).map(AtOffset::new))
                .orElse(null);
    }

    private static Start startVersion(TableOptions options, String text) {
        if (text.equalsIgnoreCase("earliest")) {
            return LogEdge.EARLIEST_COMMIT;
        }
        if (text.equalsIgnoreCase("latest")) {
            return LogEdge.NEXT_COMMIT;
        }
        if (!text.matches("[0-9]{1,18}")) {
            throw options.invalid("'%s' = '%s' is not valid", SCAN_START_VERSION.key(), text)
                    .remedy("Give a version of 0 or more, 'earliest' or 'latest'");
        }
        return new AtVersion(Long.parseLong(text));
    }

    private static @Nullable End end(TableOptions options, ZoneId zone) {
        return options.find(SCAN_END_VERSION)
                .<End>map(AtVersion::new)
                .or(() -> time(options, SCAN_END_TIMESTAMP, zone).map(AtTime::new))
                .orElse(null);
    }

    private static Optional<Instant> time(
            TableOptions options, ConfigOption<String> option, ZoneId zone) {
        try {
            return options.find(option).map(text -> Timestamps.parse(text, zone));
        } catch (IllegalArgumentException e) {
            throw options.invalid("'%s' is not valid. %s", option.key(), e.getMessage())
                    .withQuotedRemedy();
        }
    }
}
