package io.deltaj.flink.table.source;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.table.schema.DeclaredTable;

import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.table.catalog.Column;

/** The rules for {@code scan.changes} that only SQL can check, and that Flink does not. */
final class ChangeRules {
    private ChangeRules() {}

    /** Returns the table's options with the defaults that depend on the session. */
    static TableOptions apply(DeclaredTable table) {
        ChangeMode mode = table.options().get(DeltaOptions.SCAN_CHANGES);
        if (mode == ChangeMode.FEED) {
            checkFeed(table);
        }
        return mode == ChangeMode.CHANGELOG ? changelog(table) : table.options();
    }

    private static void checkFeed(DeclaredTable table) {
        if (table.schema().getColumns().stream().noneMatch(ChangeRules::isChangeType)) {
            throw table.options()
                    .invalid(
                            "with 'scan.changes' = 'feed', deleted rows look like inserted ones"
                                    + " unless the table declares _change_type STRING METADATA"
                                    + " VIRTUAL. Add that column, or read `<table>$changes`.");
        }
        if (!table.primaryKey().isEmpty()) {
            throw table.options()
                    .invalid(
                            "a feed has many rows for one key, and the planner would rely on the"
                                    + " PRIMARY KEY. Declare the table without it (LIKE t"
                                    + " (EXCLUDING CONSTRAINTS)), or read `<table>$changes`.");
        }
    }

    private static boolean isChangeType(Column column) {
        return column instanceof Column.MetadataColumn metadata
                && metadata.getMetadataKey()
                        .orElse(column.getName())
                        .equals(MetadataColumn.CHANGE_TYPE.key());
    }

    private static TableOptions changelog(DeclaredTable table) {
        TableOptions options = table.options();
        if (table.isBatch()) {
            throw options.invalid(
                    "'scan.changes' = 'changelog' needs streaming mode. In batch mode, read"
                            + " `<table>$changes` or set 'scan.changes' = 'feed'.");
        }
        if (options.find(DeltaOptions.SCAN_PARALLELISM).isPresent()
                && table.primaryKey().isEmpty()) {
            throw options.invalid(
                    "'scan.parallelism' on a changelog needs a PRIMARY KEY, by which Flink keeps"
                            + " the changes of a row in order. Declare one, or remove the option.");
        }
        boolean aligned = hasAlignedCheckpoints(table.session());
        boolean parallel = options.find(DeltaOptions.SCAN_PARALLEL_SNAPSHOT).orElse(aligned);
        if (parallel && !aligned) {
            throw options.invalid(
                    "'scan.parallel-snapshot' needs aligned, exactly-once checkpoints, which keep"
                            + " changes behind the snapshot. Turn them on, or remove the option.");
        }
        return options.with(DeltaOptions.SCAN_PARALLEL_SNAPSHOT, parallel);
    }

    private static boolean hasAlignedCheckpoints(ReadableConfig session) {
        return session.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
                        .filter(interval -> interval.toMillis() > 0)
                        .isPresent()
                && session.get(CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE)
                        == CheckpointingMode.EXACTLY_ONCE
                && !session.get(CheckpointingOptions.ENABLE_UNALIGNED);
    }
}
