package io.deltaj.flink.table.sink;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.PropertyCheck;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.apache.flink.annotation.Internal;

import java.util.HashMap;
import java.util.Map;

/**
 * Checks declared properties around a compiled plan. The plan stores hinted properties together
 * with those that a catalog's table had at the time, which ALTER TABLE may change. So all are
 * checked while planning, and only the catalog's present ones when the plan runs.
 */
@Internal
public final class PlannedProperties {
    private PlannedProperties() {}

    /** COMPILE PLAN builds no sink, so the sink's own check would not see its hints. */
    static void check(TableOptions options) {
        if (!options.tableProperties().isEmpty()) {
            Snapshot table = DeltaLog.open(options.location(), options.storage()).update();
            if (table.exists()) {
                PropertyCheck.run(options, table);
            }
        }
    }

    /**
     * Replaces a plan's properties with the catalog's, unless the plan has yet to create the table.
     *
     * @param inCatalog the table's present options, which Flink gives only when it loads a plan
     */
    public static SqlTable refresh(SqlTable planned, Map<String, String> inCatalog) {
        TableOptions old = planned.options();
        if (inCatalog.isEmpty()
                || old.tableProperties().isEmpty()
                || !DeltaLog.open(old.location(), old.storage()).tableExists()) {
            return planned;
        }
        Map<String, String> options = new HashMap<>(old.asMap());
        options.keySet()
                .removeIf(key -> TableOptions.isPropertyKey(key) && !inCatalog.containsKey(key));
        options.replaceAll(
                (key, value) ->
                        TableOptions.isPropertyKey(key)
                                ? inCatalog.getOrDefault(key, value)
                                : value);
        return new SqlTable(
                TableOptions.of(options),
                planned.table(),
                planned.session(),
                planned.origin(),
                planned.utcColumns());
    }
}
