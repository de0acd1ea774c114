package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.json.Json;
import io.deltaj.log.stats.FileStats;

import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Optional;

/** Hands out row ids for one attempt at a commit. Another attempt starts over. */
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
        throw new DeltaException(
                "Cannot write table %s: its domain %s is damaged and gives no highest row id."
                        .formatted(table, DOMAIN));
    }

    /** A file that has been in the table keeps the ids and the version that it had. */
    AddFile assign(AddFile file) {
        Long first = file.baseRowId();
        if (first == null) {
            first = mark + 1;
            mark += FileStats.numRecords(file).orElseThrow(() -> uncounted(file));
        }
        Long since = file.defaultRowCommitVersion();
        return file.withRowTracking(first, since == null ? version : since);
    }

    /** Returns the action that records the ids handed out, if any were. */
    Optional<DomainMetadata> highWaterMark() {
        return mark == committedMark
                ? Optional.empty()
                : Optional.of(DomainMetadata.of(DOMAIN, Json.write(Map.of(HIGH_WATER_MARK, mark))));
    }

    private DeltaException uncounted(AddFile file) {
        return new DeltaException(
                ("Table %s cannot track the rows of %s, whose statistics lack numRecords. Give the"
                                + " file statistics, or rewrite it.")
                        .formatted(table, file.path()));
    }
}
