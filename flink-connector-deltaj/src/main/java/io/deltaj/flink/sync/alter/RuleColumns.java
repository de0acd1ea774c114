package io.deltaj.flink.sync.alter;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.SqlText;

import java.util.List;
import java.util.Map;

/**
 * Protects the columns that a merge rule names, whether the table stores it or the job gives it.
 */
final class RuleColumns {
    private static final String STORED_ORDER =
            RuleOptions.STORED_PREFIX + DeltaOptions.SINK_ORDER_BY.key();

    private RuleColumns() {}

    /** Makes a stored order follow a renamed column. */
    static Metadata rename(Metadata metadata, String column, String newName) {
        String order = metadata.configuration().get(STORED_ORDER);
        if (order == null) {
            return metadata;
        }
        List<List<String>> before = SqlText.parseNames(order);
        List<List<String>> after =
                before.stream()
                        .map(
                                p ->
                                        String.join(".", p).equalsIgnoreCase(column)
                                                ? List.of(newName)
                                                : p)
                        .toList();
        return after.equals(before)
                ? metadata
                : metadata.withProperty(STORED_ORDER, SqlText.printNames(after));
    }

    static void checkStored(TableRef table, Metadata before, Metadata after) {
        TableOptions none = TableOptions.of(table, Map.of());
        check(
                RuleOptions.withStored(none, before),
                before,
                RuleOptions.withStored(none, after),
                after,
                "Change or RESET that option with ALTER TABLE");
    }

    static void checkGiven(TableOptions options, Metadata before, Metadata after) {
        check(options, before, options, after, "Restart the job with another value for it");
    }

    /** A rule that did not fit before bars no change. */
    private static void check(
            TableOptions earlier,
            Metadata before,
            TableOptions later,
            Metadata after,
            String remedy) {
        for (String option :
                List.of(DeltaOptions.SINK_ORDER_BY.key(), DeltaOptions.SINK_DELETE_WHEN.key())) {
            if (fits(earlier, option, before) && !fits(later, option, after)) {
                throw TableError.of(
                                later.table(),
                                "cannot follow this change of its source, because '%s' = '%s' needs the column",
                                option,
                                earlier.asMap().get(option))
                        .remedy("%s", remedy);
            }
        }
    }

    private static boolean fits(TableOptions options, String option, Metadata metadata) {
        String value = options.asMap().get(option);
        try {
            if (value != null) {
                ChangeRules.of(
                        TableOptions.of(options.table(), Map.of(option, value)),
                        TypeMapping.toFlink(metadata.schema()),
                        List.of(),
                        PrimaryKey.storedIn(options.table(), metadata));
            }
            return true;
        } catch (IllegalArgumentException | DeltaException refused) {
            return false;
        }
    }
}
