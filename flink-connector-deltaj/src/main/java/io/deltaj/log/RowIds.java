package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.json.Json;
import io.deltaj.log.stats.FileStats;

import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Optional;

/**
 * Assigns row ids for one attempt to commit. Each attempt starts from the high-water mark of the
 * version that it follows.
 */
final class RowIds {
    static final String DOMAIN = "delta.rowTracking";
    private static final String HIGH_WATER_MARK = "rowIdHighWaterMark";

    private final String table;
    private final long version;
    private final long committedMark;
    private long mark;

    RowIds(String table, long version, @Nullable DomainMetadata domain) {
        this.table = table;
        this.version = version;
        this.committedMark = domain == null || domain.removed() ? -1 : markOf(table, domain);
        this.mark = committedMark;
    }

    private static long markOf(String table, DomainMetadata domain) {
        if (Json.parseObject(domain.configuration()).get(HIGH_WATER_MARK) instanceof Long mark) {
            return mark;
        }
        throw TableError.cannot(
                        "write",
                        table,
                        "its domain %s is damaged and gives no highest row id",
                        DOMAIN)
                .remedy("Restore the log from a backup");
    }

    /** Assigns row ids and a commit version to a file. A file that already has them keeps them. */
    AddFile assign(AddFile file) {
        Long first = file.baseRowId();
        if (first == null) {
            first = mark + 1;
            mark += FileStats.numRecords(file).orElseThrow(() -> missingRowCount(file));
        }
        Long since = file.defaultRowCommitVersion();
        return file.withRowTracking(first, since == null ? version : since);
    }

    /** Returns the action that stores the new high-water mark, if any ids were assigned. */
    Optional<DomainMetadata> highWaterMark() {
        return mark == committedMark
                ? Optional.empty()
                : Optional.of(DomainMetadata.of(DOMAIN, Json.write(Map.of(HIGH_WATER_MARK, mark))));
    }

    private DeltaException missingRowCount(AddFile file) {
        return TableError.of(
                        table,
                        "cannot track the rows of %s, whose statistics lack numRecords",
                        file.path())
                .remedy("Give the file statistics, or rewrite it");
    }
}
