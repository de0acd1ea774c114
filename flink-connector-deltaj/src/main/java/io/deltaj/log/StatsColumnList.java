package io.deltaj.log;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.feature.TableProperty;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Updates {@code delta.dataSkippingStatsColumns} when columns are renamed or dropped. */
final class StatsColumnList {
    private StatsColumnList() {}

    /** Replaces each listed path with the result of the edit, and drops it if that is empty. */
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
