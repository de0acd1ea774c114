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
 * Runs a watermark strategy on one reader's rows. What the strategy generates goes to the
 * enumerator, and only the table's watermark, which comes back, goes downstream.
 *
 * <p>Every reader emits the table's watermark behind its own rows, and Flink takes the least of all
 * channels. So no delay in a channel can make a row late.
 */
final class StrategyRunner implements ReaderWatermarks {
    private static final long NONE = Long.MIN_VALUE;
    private static final String SILENT_OUTPUT = "hold";
    // Flink does not wait for an idle channel. After the user's idle timeout, each reader's notice
    // that it is active again therefore needs a head start over the others' watermarks.
    private static final long WAKE_UP_NANOS = Duration.ofSeconds(1).toNanos();
    // A local time that is read as UTC is less than a day ahead of the clock.
    private static final long PLAUSIBLE_LEAD_MILLIS = Duration.ofDays(1).toMillis();

    private final SourceReaderContext context;
    private final boolean follows;
    private final TimestampAssigner<RowData> timestamps;
    private final WatermarkGenerator<RowData> generator;
    private final GeneratorOutput generated = new GeneratorOutput();
    private @Nullable RowOutput rows;
    private long newestVersion = -1;
    private CoordinatorEvents.@Nullable WatermarkReport reported;
    private CoordinatorEvents.TableWatermark table =
            new CoordinatorEvents.TableWatermark(NONE, false);
    private long emitted = NONE;
    private boolean markedIdle;
    private boolean wakingUp;
    private long awakeAt;

    /** Takes the generator's output. */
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

    /** The clock runs under back pressure too, but a table with unread rows is never idle. */
    private record GeneratorContext(MetricGroup getMetricGroup, RelativeClock getInputActivityClock)
            implements WatermarkGeneratorSupplier.Context {}

    /** A read that does not follow the log gets only timestamps, and Flink's final watermark. */
    StrategyRunner(
            WatermarkStrategy<RowData> strategy, boolean follows, SourceReaderContext context) {
        this.context = context;
        this.follows = follows;
        this.timestamps = strategy.createTimestampAssigner(context::metricGroup);
        this.generator =
                (follows ? strategy : WatermarkStrategy.<RowData>noWatermarks())
                        .createWatermarkGenerator(
                                new GeneratorContext(
                                        context.metricGroup(), SystemClock.getInstance()));
    }

    @Override
    public void add(DeltaSplit split) {
        if (split.watermark().isEmpty()) {
            List<PlannedSlice> slices = split.slices();
            newestVersion =
                    Math.max(newestVersion, slices.get(slices.size() - 1).place().version());
            // The enumerator forgets on each assignment that this reader was idle.
            reported = null;
            table = new CoordinatorEvents.TableWatermark(table.watermark(), false);
            return;
        }
        // A watermark from one row with a wrong time would otherwise make all rows late for good.
        long restored = split.watermark().getAsLong();
        if (follows && restored <= System.currentTimeMillis() + PLAUSIBLE_LEAD_MILLIS) {
            newestVersion = Math.max(newestVersion, split.cursor().version());
            generated.watermark = Math.max(generated.watermark, restored);
        }
    }

    @Override
    public void handle(SourceEvent event) {
        if (event instanceof CoordinatorEvents.TableWatermark next) {
            if (table.watermark() <= emitted) {
                awakeAt = System.nanoTime() + WAKE_UP_NANOS;
            }
            wakingUp |= next.idle();
            table = next;
        }
    }

    @Override
    public ReaderOutput<RowData> update(ReaderOutput<RowData> output, boolean hasWork) {
        if (rows == null) {
            rows = rowsTo(output);
        }
        if (markedIdle && !table.idle()) {
            output.markActive();
            markedIdle = false;
        }
        if (table.watermark() > emitted && (!wakingUp || System.nanoTime() - awakeAt >= 0)) {
            emitted = table.watermark();
            output.emitWatermark(new Watermark(emitted));
            wakingUp = table.idle();
            markedIdle = false;
        }
        if (table.idle() && table.watermark() <= emitted) {
            output.markIdle();
            markedIdle = true;
        }
        if (!hasWork) {
            report();
        }
        return rows;
    }

    private RowOutput rowsTo(ReaderOutput<RowData> output) {
        // Flink passes on the least watermark of all split outputs. So a silent one blocks the
        // watermarks of a strategy that was also given to fromSource.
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

    /** The enumerator's state is taken earlier than the readers', so it could lack a report. */
    @Override
    public Optional<DeltaSplit> snapshot() {
        generator.onPeriodicEmit(generated);
        if (generated.watermark == NONE) {
            return Optional.empty();
        }
        return Optional.of(DeltaSplit.ofWatermark(Math.max(0, newestVersion), generated.watermark));
    }
}
