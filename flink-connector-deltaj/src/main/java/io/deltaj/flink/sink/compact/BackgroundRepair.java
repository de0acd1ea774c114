package io.deltaj.flink.sink.compact;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.flink.data.rewrite.PathRepair;
import io.deltaj.flink.data.write.BackgroundPool;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.PathSpelling;
import io.deltaj.log.files.Maintenance;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.TableColumns;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * Runs a {@link PathRepair} whenever a sink's table needs one. It scans the table's file list once,
 * and after that reads each new commit, because a restored savepoint, RESTORE or an older release
 * can still add a misspelled path.
 */
@Internal
public final class BackgroundRepair extends BackgroundTask {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundRepair.class);

    /** A scan is cheaper than reading more commits than this. */
    private static final int MAX_COMMITS_READ = 100;

    /**
     * For a table with fewer files, a scan is as cheap as saving and loading a {@link
     * CheckedVersion}.
     */
    private static final int LARGE_TABLE_FILES = 1000;

    private static final int VERSIONS_BETWEEN_SAVES = 10;

    /** Well within the three minutes that Flink gives a task to end. */
    private static final Duration WAIT_AT_CLOSE = Duration.ofSeconds(30);

    private final DeltaLog log;
    private @Nullable CheckedVersion checked;
    private @Nullable CheckedVersion saved;

    private BackgroundRepair(DeltaLog log, @Nullable BackgroundPool pool) {
        super("path-repair", log.root(), RETRY_PAUSE, pool);
        this.log = log;
    }

    /**
     * Whether this table can have misspelled paths. Only non-ASCII characters are affected, and
     * they get into a path only through a partition column's name or its string or binary values.
     */
    public static boolean mayBeNeeded(Metadata metadata) {
        TableColumns columns = metadata.columns();
        for (StructField column : columns.partitions().fields()) {
            if (column.type() == PrimitiveType.STRING
                    || column.type() == PrimitiveType.BINARY
                    || columns.physicalName(column).chars().anyMatch(letter -> letter > 0x7F)) {
                return true;
            }
        }
        return false;
    }

    /** Returns a repair that does nothing before the first {@link #committed}. */
    public static BackgroundRepair start(DeltaLog log, @Nullable BackgroundPool pool) {
        return new BackgroundRepair(log, pool);
    }

    @Override
    void work() throws IOException {
        Snapshot latest = log.update();
        if (!latest.exists() || !log.permits(Maintenance.DATA_LAYOUT)) {
            return;
        }
        if (checked == null) {
            saved = CheckedVersion.load(log).orElse(null);
            checked = saved;
        }
        CheckedVersion now = new CheckedVersion(latest.getMetadata().id(), latest.getVersion());
        boolean worthSaving =
                saved != null && now.version() - saved.version() >= VERSIONS_BETWEEN_SAVES;
        if (checked == null || !addsOnlySafeFiles(checked, now)) {
            PathRepair.Count count = PathRepair.count(log, latest);
            if (count.misspelled() > 0) {
                PathRepair.run(log, rows -> checkOpen());
            }
            worthSaving = count.files() >= LARGE_TABLE_FILES;
        }
        checked = now;
        if (worthSaving) {
            now.save(log);
            saved = now;
        }
    }

    /**
     * Whether the commits between the versions add no misspelled path. Returns false if they are
     * too many, or not all in the log.
     */
    private boolean addsOnlySafeFiles(CheckedVersion from, CheckedVersion to) {
        long commits = to.version() - from.version();
        if (!from.tableId().equals(to.tableId()) || commits < 0 || commits > MAX_COMMITS_READ) {
            return false;
        }
        for (long version = from.version() + 1; version <= to.version(); version++) {
            Optional<VersionLog> commit = log.readCommit(version);
            if (commit.isEmpty()) {
                return false;
            }
            try (CloseableIterator<Action> added = commit.get().actions(Set.of(ActionKind.ADD))) {
                while (added.hasNext()) {
                    if (PathSpelling.isLostToSparkVacuum(log.root(), (AddFile) added.next())) {
                        return false;
                    }
                }
            }
        }
        return true;
    }

    /**
     * Waits a while for a running repair before it stops the thread. Flink does not tell a
     * committer which checkpoint is a bounded stream's last, so such a job would otherwise end
     * before the repair commits.
     */
    @Override
    public void close() {
        try {
            if (!awaitIdle(WAIT_AT_CLOSE)) {
                LOG.warn(
                        "The job ends before the file names of table {} are repaired. Run sys.optimize or another job before Spark's VACUUM, which would delete those files.",
                        log.root());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        super.close();
    }
}
