package io.deltaj.flink.options;

import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.options.DeltaOptions.OnBadRow;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Reads the options of merge rules and bad rows, as far as that needs no columns. */
@Internal
public final class RuleOptions {
    /** The options that concern only an INSERT. */
    public static final Set<String> KEYS =
            Set.of(
                    DeltaOptions.SINK_ORDER_BY.key(),
                    DeltaOptions.SINK_ORDER_RETENTION.key(),
                    DeltaOptions.SINK_MERGE.key(),
                    DeltaOptions.SINK_DELETE_WHEN.key(),
                    DeltaOptions.SINK_ON_BAD_ROW.key());

    /** What precedes an option's key in the property under which a catalog stores it. */
    public static final String STORED_PREFIX = "deltaj.option.";

    private RuleOptions() {}

    /**
     * Adds the options among {@link #KEYS} that the table stores and the job does not give. Like
     * the stored key, they bind every writer: one that ignored them would overwrite newer rows.
     */
    public static TableOptions withStored(TableOptions given, Snapshot table) {
        return table.exists() ? withStored(given, table.getMetadata()) : given;
    }

    /** See {@link #withStored(TableOptions, Snapshot)}. */
    public static TableOptions withStored(TableOptions given, Metadata table) {
        return withMissing(given, KEYS, key -> table.configuration().get(STORED_PREFIX + key));
    }

    /**
     * Gives a compiled plan that has no 'sink.on-bad-row' its table's present one, so that a job
     * which failed on a bad row can go on with the same plan. {@link #withStored} does that only
     * for a deltaj catalog, since other catalogs keep a table's options outside its log.
     */
    public static TableOptions withBadRowOptionOf(
            TableOptions planned, Map<String, String> inCatalog) {
        return withMissing(planned, Set.of(DeltaOptions.SINK_ON_BAD_ROW.key()), inCatalog::get);
    }

    private static TableOptions withMissing(
            TableOptions given, Set<String> keys, Function<String, @Nullable String> stored) {
        Map<String, String> all = new HashMap<>(given.asMap());
        keys.forEach(key -> all.computeIfAbsent(key, stored));
        return all.equals(given.asMap()) ? given : TableOptions.of(given.table(), all);
    }

    public static boolean isOrdered(TableOptions options) {
        return given(options, DeltaOptions.SINK_ORDER_BY).isPresent();
    }

    /** Whether a key's row depends on more than its last change, so that each change counts. */
    public static boolean needsEveryChange(TableOptions options) {
        return isOrdered(options) || options.get(DeltaOptions.SINK_MERGE) != Merge.REPLACE;
    }

    /** Whether a null in a NOT NULL column may be something other than the end of the job. */
    public static boolean needsEveryNull(TableOptions options) {
        return needsEveryChange(options)
                || given(options, DeltaOptions.SINK_DELETE_WHEN).isPresent()
                || rejects(options);
    }

    public static boolean rejects(TableOptions options) {
        return options.get(DeltaOptions.SINK_ON_BAD_ROW) == OnBadRow.REJECT;
    }

    /** A blank value counts as none, which lets a hint switch a stored option off. */
    public static Optional<String> given(TableOptions options, ConfigOption<String> option) {
        return options.find(option).filter(text -> !text.isBlank());
    }
}
