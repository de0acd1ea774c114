package io.deltaj.flink.sink;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.options.DeltaOptions.OnBadRow;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;

import java.util.Set;

/** What a sink's merge rule and its treatment of bad rows ask of the SQL plan before it. */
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

    private RuleOptions() {}

    public static boolean isOrdered(TableOptions options) {
        return isSet(options, DeltaOptions.SINK_ORDER_BY);
    }

    /** Whether a key's row depends on more than its last change, so that each change counts. */
    public static boolean needsEveryChange(TableOptions options) {
        return isOrdered(options) || options.get(DeltaOptions.SINK_MERGE) != Merge.REPLACE;
    }

    /** Whether a null in a NOT NULL column may be something other than the end of the job. */
    static boolean needsEveryNull(TableOptions options) {
        return needsEveryChange(options)
                || isSet(options, DeltaOptions.SINK_DELETE_WHEN)
                || options.get(DeltaOptions.SINK_ON_BAD_ROW) == OnBadRow.REJECT;
    }

    private static boolean isSet(TableOptions options, ConfigOption<String> option) {
        return options.find(option).filter(text -> !text.isBlank()).isPresent();
    }
}
