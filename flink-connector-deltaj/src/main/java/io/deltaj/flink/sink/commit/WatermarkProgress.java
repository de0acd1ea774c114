package io.deltaj.flink.sink.commit;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.committable.CommitWatermark;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.time.Duration;

/** How far a sink's event time has come, and how much of that its committables have recorded. */
@Internal
public final class WatermarkProgress {
    private static final Logger LOG = LoggerFactory.getLogger(WatermarkProgress.class);

    /** A local time that is counted as UTC can be ahead of the clock, but by less than this. */
    private static final Duration MAX_LEAD = Duration.ofDays(1);

    private final TableRef table;

    /** Zero if a watermark never gets a commit of its own. */
    private final Duration step;

    private @Nullable CommitWatermark current;
    private @Nullable CommitWatermark recorded;
    private boolean warned;

    public WatermarkProgress(TableOptions options) {
        this.table = options.table();
        this.step = options.get(DeltaOptions.SINK_WATERMARK_STEP);
    }

    /**
     * Flink starts a restored job's watermarks from nothing, so the recorded one stands until they
     * pass it.
     */
    public void restore(@Nullable CommitWatermark stored) {
        current = stored;
        recorded = stored;
    }

    /**
     * Ignores a time in the future. It comes from a row with a wrong time, and in the history it
     * would declare every day until then complete.
     */
    public void advance(CommitWatermark next) {
        if (next.millis() > System.currentTimeMillis() + MAX_LEAD.toMillis()) {
            if (!warned) {
                LOG.warn("Table {} does not record {}, which is in the future", table, next);
                warned = true;
            }
            return;
        }
        if (current != null && current.scale() != next.scale()) {
            // The restored job has another kind of event time, whose numbers do not compare.
            restore(null);
        }
        if (current == null || next.millis() > current.millis()) {
            current = next;
        }
    }

    /** Whether the watermark is worth a commit of its own. */
    boolean isDue() {
        return !step.isZero()
                && current != null
                && (recorded == null || current.isStepAfter(recorded, step));
    }

    /** Returns the watermark for a new committable. */
    public @Nullable CommitWatermark take() {
        recorded = current;
        return recorded;
    }

    public @Nullable CommitWatermark recorded() {
        return recorded;
    }
}
