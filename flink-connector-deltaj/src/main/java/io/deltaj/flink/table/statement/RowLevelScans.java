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
 * What the scans of one DELETE or UPDATE tell its sink: the version, the filter and the hinted
 * properties of each table. All scans of one table read the same version.
 *
 * <p>Flink offers this object to every scan until the thread parses another statement, including
 * the scans of later Table API queries. So each new scan moves its table to the latest version, and
 * scans look the version up only when their job is built.
 */
@Internal
public final class RowLevelScans implements RowLevelModificationScanContext {
    /**
     * Flink keeps this object per thread, but does not pass it to a sink that takes delete filters.
     */
    private static final ThreadLocal<WeakReference<RowLevelScans>> CURRENT = new ThreadLocal<>();

    private final Map<Location, Long> versions = new ConcurrentHashMap<>();
    private final Map<Location, Integer> scans = new ConcurrentHashMap<>();
    private final Map<Location, Expression> filters = new ConcurrentHashMap<>();
    private final Map<Location, Map<String, String>> properties = new ConcurrentHashMap<>();

    /** Continues the context of the statement's earlier scans, or starts one. */
    public static RowLevelScans of(@Nullable RowLevelModificationScanContext context) {
        RowLevelScans current =
                context instanceof RowLevelScans known ? known : new RowLevelScans();
        CURRENT.set(new WeakReference<>(current));
        return current;
    }

    /**
     * Whether the statement that this thread is parsing scans the table's latest snapshot, and
     * declares the same properties as these options.
     */
    public static boolean isScanned(TableOptions options) {
        WeakReference<RowLevelScans> reference = CURRENT.get();
        RowLevelScans current = reference == null ? null : reference.get();
        return current != null
                && current.versionOf(options).isPresent()
                && current.propertiesOf(options).equals(options.tableProperties());
    }

    /** Records a scan of a table's latest snapshot. */
    public RowLevelScans pin(TableOptions options) {
        DeltaLog log = options.table().open();
        versions.put(key(options), log.update().requireTable().getVersion());
        scans.merge(key(options), 1, Integer::sum);
        properties
                .computeIfAbsent(key(options), table -> new HashMap<>())
                .putAll(options.tableProperties());
        return this;
    }

    /** Records the filter that was pushed into a scan. Null means no filter. */
    public void noteFilter(TableOptions options, @Nullable Expression filter) {
        filters.merge(
                key(options), filter == null ? Expressions.alwaysTrue() : filter, Expressions::or);
    }

    /**
     * Returns a condition that holds for every row that the statement would change. It is empty if
     * a subquery reads the table too, because then any row can decide which others match.
     */
    public Optional<Expression> conditionOf(TableOptions options) {
        return scans.getOrDefault(key(options), 0) > 1
                ? Optional.empty()
                : Optional.of(filters.getOrDefault(key(options), Expressions.alwaysTrue()));
    }

    /**
     * Returns the properties that a table's scans declare. Flink gives the hints of a DELETE or
     * UPDATE only to its scans.
     */
    public Map<String, String> propertiesOf(TableOptions options) {
        return properties.getOrDefault(key(options), Map.of());
    }

    private static Location key(TableOptions options) {
        return options.table().location();
    }

    public OptionalLong versionOf(TableOptions options) {
        Long version = versions.get(key(options));
        return version == null ? OptionalLong.empty() : OptionalLong.of(version);
    }
}
