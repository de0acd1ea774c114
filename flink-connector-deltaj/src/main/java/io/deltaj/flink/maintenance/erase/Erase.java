package io.deltaj.flink.maintenance.erase;

import io.deltaj.common.Internal;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.HistoryCut;
import io.deltaj.log.LostCommits;
import io.deltaj.log.files.Maintenance;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.TimeUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Deletes rows, and removes their values from every file under the table: data, change and side
 * files, rejected rows and the log. It runs beside other jobs, and <b>ends time travel</b> to all
 * earlier versions.
 *
 * <pre>{@code
 * DeltaMaintenance.forTable("/data/people").erase("email = 'bo@example.com'").run(env);
 * }</pre>
 */
@PublicEvolving
public final class Erase {
    private static final Logger LOG = LoggerFactory.getLogger(Erase.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
    private static final Duration MAX_PAUSE = Duration.ofSeconds(30);
    private static final Duration LONGEST = Duration.ofDays(365);

    private final TableOptions options;
    private final String filter;
    private ZoneId zone = ZoneOffset.UTC;
    private Duration grace = Duration.ofSeconds(15);
    private Duration maxWait = Duration.ofMinutes(2);
    private boolean dryRun;

    @Internal
    public Erase(TableOptions options, String filter) {
        this.options = options;
        this.filter = Objects.requireNonNull(filter, "The row filter is null.");
    }

    /** Sets the zone for timestamps without an offset in the filter, by default UTC. */
    public Erase timeZone(ZoneId session) {
        this.zone = session;
        return this;
    }

    /**
     * Sets how long the history stays after the rows are deleted, so that readers without a
     * consumer id and other engines' writes can finish with it. By default 15 seconds, and at least
     * 5.
     */
    public Erase grace(Duration period) {
        this.grace = within("grace", period, HistoryCut.MIN_GRACE);
        return this;
    }

    /**
     * Sets how long to wait after that for consumers and uncommitted files, by default 2 minutes.
     */
    public Erase maxWait(Duration period) {
        this.maxWait = within("max_wait", period, Duration.ZERO);
        return this;
    }

    private Duration within(String name, Duration period, Duration least) {
        if (period.compareTo(least) < 0 || period.compareTo(LONGEST) > 0) {
            throw options.invalid(
                            "a %s of %s is out of range",
                            name,
                            period.isNegative() ? period : TimeUtils.formatWithHighestUnit(period))
                    .remedy(
                            "Give one from '%d s' to '%d d', with its unit",
                            least.toSeconds(), LONGEST.toDays());
        }
        return period;
    }

    /** Only reports what would be removed, and what would hold the erasure up. */
    public Erase dryRun(boolean changeNothing) {
        this.dryRun = changeNothing;
        return this;
    }

    /**
     * Erases the rows, with batch jobs for the heavy work. If the result is not {@linkplain
     * EraseResult#complete complete}, run it again once its holders have let go. The environment
     * must hold no other operators.
     */
    public EraseResult run(StreamExecutionEnvironment environment) throws Exception {
        return run(environment, grace);
    }

    EraseResult run(StreamExecutionEnvironment environment, Duration readersTime) throws Exception {
        DeltaLog log = options.table().open();
        FilterMatcher matcher =
                FilterMatcher.parse(
                        options, log.update().requireTable().getMetadata(), filter, zone);
        log.requirePermitted(
                "erase rows from",
                Maintenance.DATA_LAYOUT,
                Maintenance.DATA_CLEANUP,
                Maintenance.LOG_CLEANUP);
        Target target = new Target(environment, options, log, matcher);
        TableErasure table = new TableErasure(target, zone, readersTime);
        RejectsErasure rejects = new RejectsErasure(target, matcher, readersTime);
        // What the table refuses must not first take the rejected rows.
        LostCommits.requireNone(target.update());
        if (!target.despiteOtherErasures(target::liveMatches).isEmpty()) {
            RowDeletion.check(target, target.update().getMetadata());
        }
        List<String> holders = dryRun ? both(table.plan(), rejects.plan()) : erase(table, rejects);
        return new EraseResult(
                dryRun,
                table.progress(),
                rejects.progress(),
                both(holders, new RejectedEvents(target, matcher).holders()));
    }

    private List<String> erase(TableErasure table, RejectsErasure rejects) throws Exception {
        cutAndWait(table, rejects);
        long deadline = System.nanoTime() + maxWait.toNanos();
        for (long pause = FIRST_PAUSE.toNanos();
                ;
                pause = Math.min(pause + pause / 2, MAX_PAUSE.toNanos())) {
            List<String> holders = both(table.sweep(), rejects.sweep());
            long left = deadline - System.nanoTime();
            if (holders.isEmpty() || left <= 0) {
                return holders;
            }
            // A holder's text may have a partition value, so it is not logged.
            LOG.info(
                    "The erasure from table {} waits for {} holders.",
                    options.table(),
                    holders.size());
            TimeUnit.NANOSECONDS.sleep(Math.min(pause, left));
            cutAndWait(table, rejects);
        }
    }

    private static void cutAndWait(TableErasure table, RejectsErasure rejects) throws Exception {
        for (long due : List.of(rejects.cut(), table.cut())) {
            TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
        }
    }

    private static List<String> both(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
