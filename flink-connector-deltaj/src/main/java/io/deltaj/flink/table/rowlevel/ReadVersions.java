package io.deltaj.flink.table.rowlevel;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The one version at which a statement reads each table, however often it scans it.
 *
 * <p>Flink keeps offering this object to scans until the thread parses another statement, also to
 * those of later Table API queries. So each new scan moves its table to the latest version, and all
 * look the version up only when their job is built.
 */
@Internal
public final class ReadVersions implements RowLevelModificationScanContext {
    private final Map<Location, Long> versions = new ConcurrentHashMap<>();

    /** Continues the context of the statement's earlier scans, or starts one. */
    public static ReadVersions of(@Nullable RowLevelModificationScanContext context) {
        return context instanceof ReadVersions versions ? versions : new ReadVersions();
    }

    /** Notes a scan of a table's latest snapshot. */
    public ReadVersions pin(TableOptions options) {
        DeltaLog log = DeltaLog.open(options.location(), options.storage());
        versions.put(options.location(), log.update().requireTable().getVersion());
        return this;
    }

    public OptionalLong versionOf(TableOptions options) {
        Long version = versions.get(options.location());
        return version == null ? OptionalLong.empty() : OptionalLong.of(version);
    }
}
