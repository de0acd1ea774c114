package io.deltaj.flink.table.catalog;

import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.exceptions.CatalogException;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Refuses a query that reads one name at two times. Flink's logical plan tells scans apart by name
 * and hints, not by FOR SYSTEM_TIME AS OF, and would answer both from one of the versions.
 */
final class VersionsInQuery {
    private static final ThreadLocal<Map<ObjectIdentifier, Optional<Long>>> SCANNED =
            ThreadLocal.withInitial(HashMap::new);

    private VersionsInQuery() {}

    /** Each statement looks its tables up for validation before it turns any into a scan. */
    static void onLookup() {
        if (!RunningStatement.isConvertingQuery()) {
            SCANNED.remove();
        }
    }

    /** Notes a scan of the version that FOR SYSTEM_TIME AS OF chose, or of the present table. */
    static void onScan(ObjectIdentifier table, Optional<Long> version) {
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
