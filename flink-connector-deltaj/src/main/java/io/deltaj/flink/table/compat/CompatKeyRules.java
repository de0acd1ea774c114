package io.deltaj.flink.table.compat;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.statement.RunningStatement;
import io.deltaj.log.Snapshot;

import org.apache.flink.table.catalog.UniqueConstraint;
import org.jspecify.annotations.Nullable;

/**
 * The rules for a PRIMARY KEY in delta-flink's DDL, where a key alone does not make writes upsert.
 *
 * <p>The planner takes any declared key to be unique, so a declaration whose writes append must not
 * also be read. Each version keeps the use that its key had: a table of 3.3 can be read, and a
 * table of 4.4, which was only a sink, can be appended to.
 *
 * <p>The rules apply while a statement is planned. A compiled plan runs as it was compiled.
 */
final class CompatKeyRules {
    private static final String CHOICE =
            "Set 'write.mode' = 'upsert' to keep one row for each key, or remove the PRIMARY KEY";

    private CompatKeyRules() {}

    static void checkForReading(OptionTranslation given, SqlTable declared, Snapshot latest) {
        if (!given.isVersion3()
                && isIgnoredByWrites(given, declared, latest)
                && !RunningStatement.isRunningPlan()) {
            throw declared.options()
                    .invalid(
                            "its writes append, so a key can repeat, but a query would rely on the"
                                    + " PRIMARY KEY being unique")
                    .remedy(CHOICE);
        }
    }

    /** Returns the key to upsert by, or null to append. */
    static @Nullable UniqueConstraint forWriting(
            OptionTranslation given, SqlTable declared, Snapshot latest) {
        UniqueConstraint key = declared.schema().getPrimaryKey().orElse(null);
        if (given.upserts() && key == null) {
            throw declared.options()
                    .invalid("'write.mode' = 'upsert' needs a key")
                    .remedy("Declare a PRIMARY KEY");
        } else if (!isIgnoredByWrites(given, declared, latest)) {
            return key;
        } else if (given.isVersion3() && !RunningStatement.isRunningPlan()) {
            throw declared.options()
                    .invalid(
                            "appended rows could repeat a key, and queries rely on the PRIMARY KEY"
                                    + " being unique")
                    .remedy(CHOICE);
        }
        return null;
    }

    /**
     * Whether writes append despite the declared key. A key that the table stores makes every
     * writer upsert, whatever its mode.
     */
    private static boolean isIgnoredByWrites(
            OptionTranslation given, SqlTable declared, Snapshot latest) {
        if (declared.primaryKey().isEmpty() || given.upserts()) {
            return false;
        }
        return !latest.exists()
                || !PrimaryKey.storedIn(declared.table(), latest.getMetadata())
                        .matches(declared.primaryKey());
    }
}
