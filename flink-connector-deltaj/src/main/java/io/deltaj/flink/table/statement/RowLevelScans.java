package io.deltaj.flink.table.statement;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.jspecify.annotations.Nullable;

import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The one version at which a statement reads each table, however often it scans it, and the rows
 * that it looks for there.
 *
 * <p>Flink keeps offering this object to scans until the thread parses another statement, also to
 * those of later Table API queries. So each new scan moves its table to the latest version, and all
 * look the version up only when their job is built.
 */
@Internal
public final class RowLevelScans implements RowLevelModificationScanContext {
    /** Flink holds the object for the thread, but shows it only to row-level sinks. */
    private static final ThreadLocal<WeakReference<RowLevelScans>> CURRENT = new ThreadLocal<>();

    private final Map<Location, Long> versions = new ConcurrentHashMap<>();
    private final Map<Location, Integer> scans = new ConcurrentHashMap<>();
    private final Map<Location, Expression> filters = new ConcurrentHashMap<>();
    private final Map<Location, Map<String, String>> properties = new ConcurrentHashMap<>();

    /** Continues the context of the statement's earlier scans, or starts one. */
    public static RowLevelScans of(@Nullable RowLevelModificationScanContext context) {
        RowLevelScans versions =
                context instanceof RowLevelScans known ? known : new RowLevelScans();
        CURRENT.set(new WeakReference<>(versions));
        return versions;
    }

    /**
     * Tells whether the statement that this thread is parsing scans a table's latest snapshot, with
     * no other properties than these options have.
     */
    public static boolean isScanned(TableOptions options) {
        WeakReference<RowLevelScans> reference = CURRENT.get();
        RowLevelScans current = reference == null ? null : reference.get();
        return current != null
                && current.versionOf(options).isPresent()
                && current.propertiesOf(options).equals(options.tableProperties());
    }

    /** Notes a scan of a table's latest snapshot. */
    public RowLevelScans pin(TableOptions options) {
        DeltaLog log = DeltaLog.open(options.location(), options.storage());
        versions.put(options.location(), log.update().requireTable().getVersion());
        scans.merge(options.location(), 1, Integer::sum);
        properties
                .computeIfAbsent(options.location(), table -> new HashMap<>())
                .putAll(options.tableProperties());
        return this;
    }

    /** Notes the filter that was pushed into a scan. Null stands for none. */
    public void noteFilter(TableOptions options, @Nullable Expression filter) {
        filters.merge(
                options.location(),
                filter == null ? Expressions.alwaysTrue() : filter,
                Expressions::or);
    }

    /**
     * Returns a condition that every row meets which the statement would change. It is empty if a
     * subquery reads the table too, because then any row can decide which others match.
     */
    public Optional<Expression> conditionOf(TableOptions options) {
        return scans.getOrDefault(options.location(), 0) > 1
                ? Optional.empty()
                : Optional.of(filters.getOrDefault(options.location(), Expressions.alwaysTrue()));
    }

    /**
     * Returns the properties that a table's scans declare. Flink gives hints to the scans alone.
     */
    public Map<String, String> propertiesOf(TableOptions options) {
        return properties.getOrDefault(options.location(), Map.of());
    }

    public OptionalLong versionOf(TableOptions options) {
        Long version = versions.get(options.location());
        return version == null ? OptionalLong.empty() : OptionalLong.of(version);
    }
}
