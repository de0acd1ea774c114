package io.deltaj.log.txn;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.Fields;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Keeps {@code delta.dataSkippingStatsColumns} true: Spark refuses a list with a stale name. */
final class StatsColumnList {
    private StatsColumnList() {}

    /** Checks a list that is new. */
    static void check(String table, @Nullable Metadata before, Metadata after) {
        Optional<String> list = TableProperty.STATS_COLUMNS.get(after);
        if (list.isEmpty()
                || (before != null && list.equals(TableProperty.STATS_COLUMNS.get(before)))) {
            return;
        }
        for (List<String> path : SqlText.parseNames(list.get())) {
            boolean partition =
                    after.partitionColumns().stream().anyMatch(path.get(0)::equalsIgnoreCase);
            if (partition || after.schema().find(path).isEmpty()) {
                throw new DeltaException(
                        "Table %s has no data column %s. Take it out of '%s'."
                                .formatted(
                                        table, Fields.display(path), TableProperty.STATS_COLUMNS));
            }
        }
    }

    /** Replaces each listed path, or leaves it out. */
    static Metadata update(Metadata metadata, Function<List<String>, Optional<List<String>>> edit) {
        Optional<String> list = TableProperty.STATS_COLUMNS.get(metadata);
        if (list.isEmpty()) {
            return metadata;
        }
        List<List<String>> before = SqlText.parseNames(list.get());
        List<List<String>> after = before.stream().flatMap(p -> edit.apply(p).stream()).toList();
        if (after.equals(before)) {
            return metadata;
        }
        return metadata.withProperty(TableProperty.STATS_COLUMNS.key(), SqlText.printNames(after));
    }
}
