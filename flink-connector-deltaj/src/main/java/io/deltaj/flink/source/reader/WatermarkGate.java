package io.deltaj.flink.source.reader;

import io.deltaj.flink.source.split.DeltaSplit;

import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;

import java.util.List;

/**
 * Holds a reader's watermark back until the enumerator says that no reader has older rows left, and
 * marks the reader idle from then until it has work again.
 *
 * <p>A reader never sees the watermarks that Flink generates from its rows. But Flink passes on the
 * least of all split outputs, so a second output that stays silent holds them.
 */
final class WatermarkGate {
    /** How often {@link #update} must be called. */
    static final long TICK_MILLIS = 100;

    // An idle channel holds nothing back downstream, so rows that another reader has just emitted
    // need this head start. It is well above the default buffer timeout.
    private static final long RELEASE_DELAY_MILLIS = 250;
    // New rows may put a release off, and after this long they wait for it instead.
    private static final long PATIENCE_MILLIS = 2000;
    private static final long LAST_REMINDER_MILLIS = 100_000;
    private static final long NEVER = Long.MAX_VALUE;
    private static final List<String> HOLDS = List.of("hold-a", "hold-b");

    private boolean holding;
    private boolean wantsHold = true;
    private int hold;
    private long heldSince;
    private long renewAt;
    private long releaseAt = NEVER;
    private long remindAt = NEVER;
    private long reminderGap;

    void settled(long now) {
        releaseAt = now + RELEASE_DELAY_MILLIS;
    }

    /** Acts on what is due, and says whether rows may be emitted. */
    boolean update(ReaderOutput<?> output, boolean hasWork, long now) {
        if (hasWork && (!holding || now - heldSince < PATIENCE_MILLIS)) {
            releaseAt = NEVER;
        }
        if (now >= releaseAt) {
            release(output, hasWork, now);
        }
        wantsHold |= hasWork;
        if (wantsHold && (!holding || now >= renewAt)) {
            hold(output, now);
        } else if (!wantsHold && now >= remindAt) {
            markIdle(output, now);
        }
        return isOpen();
    }

    boolean isOpen() {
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
        output.markActive();
        holding = true;
        renewAt = now + TICK_MILLIS;
    }

    private void release(ReaderOutput<?> output, boolean hasWork, long now) {
        if (holding) {
            output.releaseOutputForSplit(HOLDS.get(hold));
        }
        holding = false;
        wantsHold = false;
        releaseAt = NEVER;
        remindAt = now;
        reminderGap = RELEASE_DELAY_MILLIS;
        if (hasWork) {
            // This makes Flink combine the outputs now, before the next hold begins.
            rows(output).markActive();
        }
    }

    /**
     * Repeats itself at growing intervals, for two reasons. A periodic watermark that comes late
     * makes the reader active again. And once all channels are idle, Flink advances to the highest
     * of their watermarks only if the one that went idle last held the current one.
     */
    private void markIdle(ReaderOutput<?> output, long now) {
        output.markActive();
        rows(output).markIdle();
        output.markIdle();
        remindAt = reminderGap > LAST_REMINDER_MILLIS ? NEVER : now + reminderGap;
        reminderGap *= 4;
    }

    static <T> SourceOutput<T> rows(ReaderOutput<T> output) {
        return output.createOutputForSplit(DeltaSplit.ID);
    }
}
