package io.deltaj.flink.source.reader;

import io.deltaj.flink.source.split.CoordinatorEvents;
import io.deltaj.flink.source.split.DeltaSplit;
import io.deltaj.flink.source.split.PlannedSlice;

import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.clock.RelativeClock;
import org.apache.flink.util.clock.SystemClock;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Runs a watermark strategy on one reader's rows. The generated watermarks go to the enumerator,
 * and only the table's watermark that it sends back goes downstream.
 *
 * <p>Every reader emits the table's watermark after its own rows, and Flink takes the minimum over
 * all channels. So a delay in one channel cannot make a row late.
 */
final class StrategyRunner implements ReaderWatermarks {
    private static final long NONE = Long.MIN_VALUE;
    private static final String SILENT_OUTPUT = "hold";
    // Flink ignores idle channels. When the table becomes active again, watermarks wait this long,
    // so that every reader's active status arrives downstream first.
    private static final long WAKE_UP_NANOS = Duration.ofSeconds(1).toNanos();
    // A local time that is read as UTC can be ahead of the clock, but by less than a day.
    private static final long MAX_FUTURE_MILLIS = Duration.ofDays(1).toMillis();

    private final SourceReaderContext context;
    private final boolean followsLog;
    private final TimestampAssigner<RowData> timestamps;
    private final WatermarkGenerator<RowData> generator;
    private final GeneratorOutput generated = new GeneratorOutput();
    private @Nullable RowOutput rows;
    private long newestVersion = -1;
    private CoordinatorEvents.@Nullable WatermarkReport reported;
    private CoordinatorEvents.TableWatermark tableWatermark =
            new CoordinatorEvents.TableWatermark(NONE, false);
    private long emitted = NONE;
    private boolean markedIdle;
    private boolean wakingUp;
    private long emitAt;

    /** Records the generator's output. */
    private static final class GeneratorOutput implements WatermarkOutput {
        private long watermark = NONE;
        private boolean idle;

        @Override
        public void emitWatermark(Watermark next) {
            watermark = Math.max(watermark, next.getTimestamp());
            idle = false;
        }

        @Override
        public void markIdle() {
            idle = true;
        }

        @Override
        public void markActive() {
            idle = false;
        }
    }

    /**
     * The activity clock also runs under backpressure. That is harmless, since the enumerator never
     * declares a table with unread rows idle.
     */
    private record GeneratorContext(MetricGroup getMetricGroup, RelativeClock getInputActivityClock)
            implements WatermarkGeneratorSupplier.Context {}

    /**
     * A read that does not follow the log gets timestamps, but no watermark except Flink's final
     * one.
     */
    StrategyRunner(
            WatermarkStrategy<RowData> strategy, boolean followsLog, SourceReaderContext context) {
        this.context = context;
        this.followsLog = followsLog;
        this.timestamps = strategy.createTimestampAssigner(context::metricGroup);
        this.generator =
                (followsLog ? strategy : WatermarkStrategy.<RowData>noWatermarks())
                        .createWatermarkGenerator(
                                new GeneratorContext(
                                        context.metricGroup(), SystemClock.getInstance()));
    }

    @Override
    public void add(DeltaSplit split) {
        if (split.watermark().isEmpty()) {
            List<PlannedSlice> slices = split.slices();
            newestVersion =
                    Math.max(newestVersion, slices.get(slices.size() - 1).start().version());
            // An assignment clears this reader's idleness in the enumerator, so report it again.
            reported = null;
            tableWatermark =
                    new CoordinatorEvents.TableWatermark(tableWatermark.watermark(), false);
            return;
        }
        // A watermark far in the future is not restored. One row with a wrong time would otherwise
        // make all rows late forever.
        long restored = split.watermark().getAsLong();
        if (followsLog && restored <= System.currentTimeMillis() + MAX_FUTURE_MILLIS) {
            newestVersion = Math.max(newestVersion, split.cursor().version());
            generated.watermark = Math.max(generated.watermark, restored);
        }
    }

    @Override
    public void handle(SourceEvent event) {
        if (event instanceof CoordinatorEvents.TableWatermark next) {
            if (tableWatermark.watermark() <= emitted) {
                emitAt = System.nanoTime() + WAKE_UP_NANOS;
            }
            wakingUp |= next.idle();
            tableWatermark = next;
        }
    }

    @Override
    public ReaderOutput<RowData> update(ReaderOutput<RowData> output, boolean hasWork) {
        if (rows == null) {
            rows = rowsTo(output);
        }
        if (markedIdle && !tableWatermark.idle()) {
            output.markActive();
            markedIdle = false;
        }
        if (tableWatermark.watermark() > emitted
                && (!wakingUp || System.nanoTime() - emitAt >= 0)) {
            emitted = tableWatermark.watermark();
            output.emitWatermark(new Watermark(emitted));
            wakingUp = tableWatermark.idle();
            markedIdle = false;
        }
        if (tableWatermark.idle() && tableWatermark.watermark() <= emitted) {
            output.markIdle();
            markedIdle = true;
        }
        if (!hasWork) {
            report();
        }
        return rows;
    }

    private RowOutput rowsTo(ReaderOutput<RowData> output) {
        // Flink forwards the minimum watermark of all split outputs. An output that stays silent
        // therefore blocks the watermarks of a strategy that was also given to fromSource.
        output.createOutputForSplit(SILENT_OUTPUT);
        SourceOutput<RowData> target = output.createOutputForSplit(DeltaSplit.ID);
        return (row, noTimestamp) -> {
            long timestamp = timestamps.extractTimestamp(row, noTimestamp);
            target.collect(row, timestamp);
            generated.idle = false;
            generator.onEvent(row, timestamp, generated);
        };
    }

    @Override
    public void report() {
        generator.onPeriodicEmit(generated);
        CoordinatorEvents.WatermarkReport now =
                new CoordinatorEvents.WatermarkReport(
                        newestVersion, generated.watermark, generated.idle);
        if ((now.watermark() != NONE || now.idle()) && !now.equals(reported)) {
            reported = now;
            context.sendSourceEventToCoordinator(now);
        }
    }

    /**
     * Readers store the watermark, because the enumerator checkpoints first and could miss a
     * report.
     */
    @Override
    public Optional<DeltaSplit> snapshot() {
        generator.onPeriodicEmit(generated);
        if (generated.watermark == NONE) {
            return Optional.empty();
        }
        return Optional.of(DeltaSplit.ofWatermark(Math.max(0, newestVersion), generated.watermark));
    }
}
