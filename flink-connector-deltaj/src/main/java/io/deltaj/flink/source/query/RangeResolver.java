package io.deltaj.flink.source.query;

import static io.deltaj.flink.options.DeltaOptions.SCAN_CHANGES;
import static io.deltaj.flink.options.DeltaOptions.SCAN_CONSUMER_ID;
import static io.deltaj.flink.options.DeltaOptions.SCAN_END_TIMESTAMP;
import static io.deltaj.flink.options.DeltaOptions.SCAN_END_VERSION;
import static io.deltaj.flink.options.DeltaOptions.SCAN_FAIL_ON_DATA_LOSS;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_OFFSET;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_TIMESTAMP;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_VERSION;

import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.Offset;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import java.time.Instant;
import java.util.Optional;

/**
 * Turns start and end options into versions.
 *
 * <p>A following job that restores its state ignores the start, which the log may have dropped long
 * ago. So a start that is too old is refused here only for a read that does not follow; otherwise
 * the planner meets the gap.
 */
final class RangeResolver {
    private final SourceSettings request;
    private final TableOptions options;
    private final DeltaLog log;
    private final Snapshot table;
    private final long latest;
    private final Optional<Long> startTime;
    private final Optional<Long> endTime;
    private final Optional<Long> endVersion;

    RangeResolver(SourceSettings request, DeltaLog log, Snapshot table) {
        this.request = request;
        this.options = request.options();
        this.log = log;
        this.table = table;
        this.latest = table.getVersion();
        this.startTime = request.time(SCAN_START_TIMESTAMP).map(RangeResolver::roundUp);
        this.endTime = request.time(SCAN_END_TIMESTAMP).map(RangeResolver::roundUp);
        this.endVersion = options.find(SCAN_END_VERSION);
    }

    ResolvedRange resolve() {
        if (startTime.isPresent() && endTime.isPresent() && startTime.get() > endTime.get()) {
            throw endsBeforeStart();
        }
        boolean hasEnd = endTime.isPresent() || endVersion.isPresent();
        Optional<Offset> resumed = givenOffset().or(this::consumerOffset);
        Optional<Cursor> given =
                resumed.map(Offset::cursor).or(this::startVersion).or(this::firstAtStartTime);
        if (given.isEmpty() && !hasEnd && request.bounded()) {
            return ResolvedRange.snapshot(latest);
        }
        // Not the earliest retained commit: after log cleanup that would silently leave rows out.
        Cursor start = given.orElseGet(() -> hasEnd ? Cursor.commit(0) : Cursor.snapshot(latest));
        long present = Math.max(System.currentTimeMillis(), table.getTimestamp());
        Optional<Long> futureEnd = endTime.filter(time -> time > present && !request.bounded());
        long end = futureEnd.isPresent() ? ResolvedRange.OPEN : lastVersion();
        if (start.inSnapshot() && end < start.version()) {
            throw endsBeforeStart();
        }
        if (given.isEmpty() && endVersion.isPresent() && end < start.version()) {
            throw outOfRange("'%s' = '%s'".formatted(SCAN_END_VERSION.key(), end));
        }
        ResolvedRange range =
                new ResolvedRange(
                        start,
                        false,
                        resumed.map(Offset::notBefore).orElseGet(() -> timeAheadOfLog(start)),
                        end,
                        futureEnd.orElse(ResolvedRange.OPEN),
                        endTime.isPresent() && futureEnd.isEmpty()
                                ? Math.max(latest, end)
                                : latest);
        if (!range.follows()) {
            requireRetained(range);
        }
        return range;
    }

    private long timeAheadOfLog(Cursor start) {
        return startTime
                .filter(time -> time > table.getTimestamp() && start.version() > latest)
                .orElse(Offset.ANY_TIME);
    }

    private Optional<Offset> givenOffset() {
        String source = "'" + SCAN_START_OFFSET.key() + "'";
        return options.find(SCAN_START_OFFSET).map(json -> checked(source, parse(source, json)));
    }

    private Offset parse(String source, String json) {
        try {
            return Offset.fromJson(json);
        } catch (IllegalArgumentException e) {
            throw options.invalid(source + " is not valid. " + e.getMessage());
        }
    }

    private Optional<Offset> consumerOffset() {
        return options.find(SCAN_CONSUMER_ID)
                .flatMap(new ConsumerStore(log.storage(), log.root())::read)
                .map(
                        found ->
                                checked(
                                        "the offset of consumer '" + found.id() + "'",
                                        found.offset()));
    }

    private Offset checked(String source, Offset offset) {
        String tableId = table.getMetadata().id();
        if (!offset.tableId().equals(tableId)) {
            throw options.invalid(
                    "%s belongs to another table: its id is %s, and this table's is %s. If the table was recreated, start without the offset."
                            .formatted(source, offset.tableId(), tableId));
        }
        Cursor cursor = offset.cursor();
        // A consumer can move on between the loading of the table and the reading of its offset.
        if (cursor.lastBegunVersion() > latest
                && cursor.lastBegunVersion() > log.update().getVersion()) {
            throw outOfRange("%s, at version %s,".formatted(source, cursor.version()));
        }
        FilePosition position = cursor.position();
        boolean appending = options.get(SCAN_CHANGES) == ChangeMode.APPEND;
        if (position != null
                && !cursor.inSnapshot()
                && (position.part() == FilePosition.Part.ROWS) != appending) {
            throw options.invalid(
                    "%s was taken inside a commit under another '%s'. Use that one, or remove the offset's `position` to read the commit from its start."
                            .formatted(source, SCAN_CHANGES.key()));
        }
        return offset;
    }

    private Optional<Cursor> startVersion() {
        return options.find(SCAN_START_VERSION).map(String::strip).map(this::startVersion);
    }

    private Cursor startVersion(String text) {
        if (text.equalsIgnoreCase("earliest")) {
            return earliest();
        }
        if (text.equalsIgnoreCase("latest")) {
            return Cursor.commit(latest + 1);
        }
        String given = "'%s' = '%s'".formatted(SCAN_START_VERSION.key(), text);
        if (!text.matches("[0-9]{1,18}")) {
            throw options.invalid(
                    given + " is not valid. Give a version of 0 or more, 'earliest' or 'latest'.");
        }
        long version = Long.parseLong(text);
        if (version > latest + 1) {
            throw outOfRange(given);
        }
        if (version > endVersion.orElse(ResolvedRange.OPEN)) {
            throw endsBeforeStart();
        }
        return Cursor.commit(version);
    }

    private Optional<Cursor> firstAtStartTime() {
        return startTime.map(time -> Cursor.commit(firstAtOrAfter(time)));
    }

    private long firstAtOrAfter(long time) {
        long version;
        try {
            version = log.getVersionAtOrAfterTimestamp(time);
        } catch (IllegalArgumentException afterLastCommit) {
            return latest + 1;
        }
        // Whether a commit that is gone lay at or after the time cannot be known: it counts as
        // lost.
        boolean mayBeLost = version > 0 && lastAtOrBefore(time) < 0;
        return mayBeLost ? version - 1 : version;
    }

    private long lastAtOrBefore(long time) {
        try {
            return log.getVersionBeforeOrAtTimestamp(time);
        } catch (IllegalArgumentException beforeFirstCommit) {
            return -1;
        }
    }

    private long lastVersion() {
        if (endVersion.isPresent() && endVersion.get() > latest && request.bounded()) {
            throw outOfRange("'%s' = '%s'".formatted(SCAN_END_VERSION.key(), endVersion.get()));
        }
        return endVersion
                .or(() -> endTime.map(time -> lastAtOrBefore(time - 1)))
                .orElse(request.bounded() ? latest : ResolvedRange.OPEN);
    }

    private void requireRetained(ResolvedRange range) {
        Cursor start = range.start();
        if (!start.inSnapshot()
                && options.get(SCAN_FAIL_ON_DATA_LOSS)
                && start.version() <= latest
                && log.readCommit(start.version()).isEmpty()) {
            throw options.invalid(
                    "the read starts at or before version %s, which is gone from the log. The retained commits are %s to %s. Give a start among them, such as '%s' = 'earliest', or set '%s' = 'false'."
                            .formatted(
                                    start.version(),
                                    earliest().version(),
                                    latest,
                                    SCAN_START_VERSION.key(),
                                    SCAN_FAIL_ON_DATA_LOSS.key()));
        }
    }

    private Cursor earliest() {
        long version = log.earliestCommit();
        return Cursor.commit(version < 0 ? latest + 1 : version);
    }

    private IllegalArgumentException outOfRange(String given) {
        return options.invalid(
                "%s is out of range. The retained commits are %s to %s."
                        .formatted(given, earliest().version(), latest));
    }

    private IllegalArgumentException endsBeforeStart() {
        return options.invalid(
                "'%s' lies before the start of the read. Move one of them."
                        .formatted(
                                endVersion.isPresent()
                                        ? SCAN_END_VERSION.key()
                                        : SCAN_END_TIMESTAMP.key()));
    }

    /** Commit times are whole milliseconds. */
    private static long roundUp(Instant time) {
        return time.plusNanos(999_999).toEpochMilli();
    }
}
