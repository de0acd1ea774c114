package io.deltaj.flink.table.statement;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.exceptions.CatalogException;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Refuses a query that reads one table at two points in time. Flink's logical plan tells scans
 * apart by name and hints, not by FOR SYSTEM_TIME AS OF, and would answer both from one version.
 */
@Internal
public final class TimeTravelScans {
    private static final ThreadLocal<Map<ObjectIdentifier, Optional<Long>>> SCANNED =
            ThreadLocal.withInitial(HashMap::new);

    private TimeTravelScans() {}

    /**
     * Forgets the previous statement. Flink looks up all tables of a statement for validation
     * before it creates the first scan.
     */
    public static void onLookup() {
        if (!RunningStatement.isConvertingQuery()) {
            SCANNED.remove();
        }
    }

    /** Records a scan of the version that FOR SYSTEM_TIME AS OF chose, or of the latest if none. */
    public static void onScan(ObjectIdentifier table, Optional<Long> version) {
        if (!RunningStatement.isConvertingQuery()) {
            return;
        }
        Optional<Long> other = SCANNED.get().computeIfAbsent(table, first -> version);
        if (!other.equals(version)) {
            throw new CatalogException(
                    ("This query reads %s at two times, and Flink would take both for the same"
                                    + " scan. Write `%s@v%d` in the place of FOR SYSTEM_TIME AS OF.")
                            .formatted(
                                    table.asSummaryString(),
                                    table.getObjectName(),
                                    version.or(() -> other).orElseThrow()));
        }
    }
}
