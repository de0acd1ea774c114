package io.deltaj.log.stats;

import io.deltaj.common.Internal;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * The {@code stats} of a file. Statistics are optional, so malformed ones count as unknown.
 *
 * @param rowCount includes the rows that a deletion vector deletes; -1 if unknown
 * @param columns by physical path
 */
@Internal
public record FileStats(
        long rowCount, boolean tightBounds, Map<List<String>, ColumnStats> columns) {

    /**
     * Reads the given columns. Bounds are returned as written, so they may be truncated or rounded.
     */
    public static FileStats parse(@Nullable String json, List<StatsColumn> columns) {
        return new StatsReader(columns).read(json).toFileStats();
    }

    /** Returns the number of rows in the data file, deleted or not. */
    public static OptionalLong numRecords(AddFile file) {
        long count = StatsReader.rowCount(file.stats());
        return count < 0 ? OptionalLong.empty() : OptionalLong.of(count);
    }

    /** Returns the number of rows that a reader of the file sees. */
    public static OptionalLong liveRecords(AddFile file) {
        OptionalLong all = numRecords(file);
        DeletionVectorDescriptor vector = file.deletionVector();
        return all.isEmpty() || vector == null
                ? all
                : OptionalLong.of(all.getAsLong() - vector.cardinality());
    }

    /**
     * Returns statistics for a file that gets a deletion vector: the same bounds, marked as wide,
     * and with the {@code numRecords} that such a file must have.
     */
    public static String withWideBounds(@Nullable String json, long rowCount) {
        return StatsPrinter.widen(json, rowCount);
    }

    /**
     * Omits the bounds that JSON cannot hold, and truncates string bounds so that they remain valid
     * bounds.
     */
    public String toJson(int stringPrefixLength) {
        return StatsPrinter.print(this, stringPrefixLength);
    }
}
