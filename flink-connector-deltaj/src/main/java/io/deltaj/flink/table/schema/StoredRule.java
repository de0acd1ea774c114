package io.deltaj.flink.table.schema;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.Map;

/** Checks the merge rule that a catalog's table stores, for an INSERT of all its columns. */
@Internal
public final class StoredRule {
    private StoredRule() {}

    /** Throws what building such an INSERT would throw about the rule. */
    public static void check(TableRef table, Metadata metadata) {
        Map<String, String> stored = StoredOptions.read(table.location(), metadata.configuration());
        stored.keySet().retainAll(RuleOptions.KEYS);
        if (!stored.isEmpty()) {
            ChangeRules.of(
                    TableOptions.of(table, stored),
                    TypeMapping.toFlink(metadata.schema()),
                    List.of(),
                    PrimaryKey.storedIn(table, metadata));
        }
    }

    /**
     * Refuses a change of columns or of the key that breaks the rule. A rule that another engine
     * has broken bars no change, since one may be needed to mend it.
     */
    public static void checkStillFits(TableRef table, Metadata before, Metadata after) {
        if (fits(table, before) && !fits(table, after)) {
            throw TableError.in(
                            table,
                            "its stored merge rule needs the column or the key that this statement changes")
                    .as(IllegalArgumentException::new)
                    .remedy(
                            "First RESET the options among 'sink.order-by', 'sink.merge' and 'sink.delete-when' that need it, and SET them again afterwards");
        }
    }

    private static boolean fits(TableRef table, Metadata metadata) {
        try {
            check(table, metadata);
            return true;
        } catch (IllegalArgumentException | DeltaException refused) {
            return false;
        }
    }
}
