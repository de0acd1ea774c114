package io.deltaj.flink.table.sync;

import io.deltaj.flink.directory.CatalogOptions;
import io.deltaj.flink.sync.spec.SyncOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;

import java.util.Set;

/**
 * Writes tables that are declared with {@code 'connector' = 'deltaj-sync'}.
 *
 * <p>It throws nothing itself. Flink adds all options to a factory's error, and does not know that
 * keys such as {@code azure.account-key} are secret.
 */
@Internal
public final class SyncTableFactory implements DynamicTableSinkFactory, DynamicTableSourceFactory {
    static final String IDENTIFIER = "deltaj-sync";

    @Override
    public String factoryIdentifier() {
        return IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(FactoryUtil.FORMAT);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(
                CatalogOptions.METASTORE,
                CatalogOptions.WAREHOUSE,
                CatalogOptions.DEFAULT_DATABASE,
                SyncOptions.TABLE_NAME,
                SyncOptions.INCLUDE,
                SyncOptions.EXCLUDE,
                SyncOptions.DROPPED_TABLES,
                SyncDeclaration.PLACEHOLDER);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        return new SyncTableSink(SyncDeclaration.of(context));
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        return new RefusedScan(SyncDeclaration.of(context));
    }

    private record RefusedScan(SyncDeclaration declared) implements ScanTableSource {
        @Override
        public ChangelogMode getChangelogMode() {
            throw refusal();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            throw refusal();
        }

        private IllegalArgumentException refusal() {
            return declared.invalid("a '%s' table can only be written", IDENTIFIER)
                    .remedy(
                            "Read the mirrored tables through CREATE CATALOG with 'type' = 'deltaj' and the same 'warehouse' or 'metastore'");
        }

        @Override
        public DynamicTableSource copy() {
            return new RefusedScan(declared);
        }

        @Override
        public String asSummaryString() {
            return IDENTIFIER;
        }
    }
}
