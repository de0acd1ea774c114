package io.deltaj.flink.table.schema;

import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.options.OptionValues;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.watermark.WatermarkEmitStrategy;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Parses a table's WITH clause and hints, which mix deltaj's options with the planner's. */
@Internal
public final class WithClause {
    /** The identifier of the connector and of the catalog. */
    public static final String CONNECTOR = "deltaj";

    /** The planner reads these options itself. */
    static final List<ConfigOption<?>> PLANNER_OPTIONS =
            List.of(
                    FactoryUtil.CONNECTOR,
                    FactoryUtil.PROPERTY_VERSION,
                    FactoryUtil.WATERMARK_EMIT_STRATEGY,
                    FactoryUtil.WATERMARK_ALIGNMENT_GROUP,
                    FactoryUtil.WATERMARK_ALIGNMENT_MAX_DRIFT,
                    FactoryUtil.WATERMARK_ALIGNMENT_UPDATE_INTERVAL,
                    FactoryUtil.SOURCE_IDLE_TIMEOUT);

    private WithClause() {}

    /** Checks a clause that names its table by {@code 'path'}, and returns deltaj's options. */
    public static TableOptions parse(Map<String, String> clause) {
        return checkPlannerOptions(TableOptions.of(ownOptions(clause)), clause);
    }

    /** Checks the clause of a table that a catalog has found, and returns deltaj's options. */
    public static TableOptions parse(TableRef table, Map<String, String> clause) {
        return checkPlannerOptions(TableOptions.of(table, ownOptions(clause)), clause);
    }

    private static Map<String, String> ownOptions(Map<String, String> clause) {
        Map<String, String> own = new HashMap<>(clause);
        PLANNER_OPTIONS.forEach(option -> own.remove(option.key()));
        own.remove(StoredKey.PROPERTY);
        return own;
    }

    private static TableOptions checkPlannerOptions(
            TableOptions options, Map<String, String> clause) {
        TableRef table = options.table();
        OptionValues.check(table, FactoryUtil.PROPERTY_VERSION, Integer.class, clause);
        OptionValues.check(
                table, FactoryUtil.WATERMARK_EMIT_STRATEGY, WatermarkEmitStrategy.class, clause);
        OptionValues.check(
                table, FactoryUtil.WATERMARK_ALIGNMENT_MAX_DRIFT, Duration.class, clause);
        OptionValues.check(
                table, FactoryUtil.WATERMARK_ALIGNMENT_UPDATE_INTERVAL, Duration.class, clause);
        OptionValues.check(table, FactoryUtil.SOURCE_IDLE_TIMEOUT, Duration.class, clause);
        Optional<String> problem = FactoryUtil.checkWatermarkOptions(Configuration.fromMap(clause));
        if (problem.isPresent()) {
            throw options.invalid("%s", problem.get()).withQuotedRemedy();
        }
        return options;
    }
}
