package io.deltaj.flink.table.source;

import org.apache.flink.api.common.eventtime.WatermarkAlignmentParams;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.table.data.RowData;

import java.time.Duration;

/**
 * Splits the planner's watermark strategy: the source generates watermarks, and Flink aligns them.
 */
final class WatermarkStrategies {
    private WatermarkStrategies() {}

    static WatermarkStrategy<RowData> withoutAlignment(WatermarkStrategy<RowData> strategy) {
        return WatermarkStrategy.<RowData>forGenerator(strategy).withTimestampAssigner(strategy);
    }

    static WatermarkStrategy<RowData> alignment(WatermarkStrategy<RowData> strategy) {
        WatermarkStrategy<RowData> none = WatermarkStrategy.noWatermarks();
        WatermarkAlignmentParams alignment = strategy.getAlignmentParameters();
        return alignment.isEnabled()
                ? none.withWatermarkAlignment(
                        alignment.getWatermarkGroup(),
                        Duration.ofMillis(alignment.getMaxAllowedWatermarkDrift()),
                        Duration.ofMillis(alignment.getUpdateInterval()))
                : none;
    }
}
