package io.deltaj.flink.source.reader;

import io.deltaj.flink.source.split.CoordinatorEvents;
import io.deltaj.flink.source.split.DeltaSplit;

import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * For a strategy that was given to {@code fromSource}: holds a reader's watermark back until the
 * enumerator says that no reader has older rows left, and marks the reader idle when told to.
 *
 * <p>A reader never sees the watermarks that Flink generates from its rows. But Flink passes on the
 * least of all split outputs, so a second output that stays silent holds them.
 */
final class WatermarkGate implements ReaderWatermarks {
    // An idle channel holds nothing back downstream, so the rows of a reader that was idle until
    // now need this head start. It is well above the default buffer timeout.
    private static final long RELEASE_DELAY_MILLIS = 250;
    // New rows may put a release off, and after this long they wait for it instead.
    private static final long PATIENCE_MILLIS = 2000;
    private static final long LAST_REMINDER_MILLIS = 100_000;
    private static final long NEVER = Long.MAX_VALUE;
    private static final List<String> HOLDS = List.of("hold-a", "hold-b");

    private final SourceReaderContext context;
    private @Nullable RowOutput rows;
    private boolean holding;
    private boolean wantsHold = true;
    private boolean wantsIdle;
    private boolean markedIdle;
    private boolean forcedActive;
    private int hold;
    private long heldSince;
    private long renewAt;
    private long releaseAt = NEVER;
    private long remindAt = NEVER;
    private long reminderGap;

    WatermarkGate(SourceReaderContext context) {
        this.context = context;
    }

    @Override
    public void handle(SourceEvent event) {
        if (event instanceof CoordinatorEvents.RoundEnded settled) {
            releaseAt = now() + RELEASE_DELAY_MILLIS;
            wantsIdle = settled.idle();
        }
    }

    /** Flink itself stops polling a reader that is ahead; the others must not wait for it then. */
    @Override
    public void pause(boolean paused) {
        context.sendSourceEventToCoordinator(new CoordinatorEvents.AlignmentPaused(paused));
    }

    @Override
    public ReaderOutput<RowData> update(ReaderOutput<RowData> output, boolean hasWork) {
        long now = now();
        SourceOutput<RowData> split = output.createOutputForSplit(DeltaSplit.ID);
        if (hasWork) {
            wantsIdle = false;
            if (!holding || now - heldSince < PATIENCE_MILLIS) {
                releaseAt = NEVER;
            }
        }
        if (now >= releaseAt) {
            release(output, now);
        }
        wantsHold |= hasWork;
        if (wantsHold && (!holding || now >= renewAt)) {
            hold(output, now);
        } else if (!wantsHold && wantsIdle && isOpen() && now >= remindAt) {
            markIdle(output, split, now);
        }
        if (rows == null) {
            rows = split::collect;
        }
        return rows;
    }

    @Override
    public boolean isOpen() {
        return releaseAt == NEVER;
    }

    /** A strategy with an idle timeout gives up on a silent output, so each one is young. */
    private void hold(ReaderOutput<?> output, long now) {
        int previous = hold;
        hold = 1 - hold;
        output.createOutputForSplit(HOLDS.get(hold));
        if (holding) {
            output.releaseOutputForSplit(HOLDS.get(previous));
        } else {
            heldSince = now;
        }
        if (markedIdle || forcedActive) {
            output.markActive();
            markedIdle = false;
            forcedActive = true;
        }
        holding = true;
        renewAt = now + DeltaReader.TICK_MILLIS;
    }

    private void release(ReaderOutput<?> output, long now) {
        if (holding) {
            // This makes Flink combine the outputs now, before the next hold begins.
            output.createOutputForSplit(HOLDS.get(hold)).markIdle();
            output.releaseOutputForSplit(HOLDS.get(hold));
        }
        if (forcedActive) {
            // An active main output would defeat the user's idle timeout. The reader stays active
            // through its split output, whose watermark has just passed.
            output.markIdle();
            forcedActive = false;
        }
        holding = false;
        wantsHold = false;
        releaseAt = NEVER;
        remindAt = now;
        reminderGap = RELEASE_DELAY_MILLIS;
    }

    /** Repeats itself at growing intervals, since a late periodic watermark ends idleness. */
    private void markIdle(ReaderOutput<?> output, SourceOutput<?> split, long now) {
        split.markIdle();
        output.markIdle();
        markedIdle = true;
        remindAt = reminderGap > LAST_REMINDER_MILLIS ? NEVER : now + reminderGap;
        reminderGap *= 4;
    }

    private static long now() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }
}
