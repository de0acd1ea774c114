package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.source.plan.SlicePage.Status;
import io.deltaj.flink.source.split.CoordinatorEvents;

import org.apache.flink.api.connector.source.SourceEvent;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Merges the readers' watermarks into the table's, and sends that to every reader. It is used when
 * the source runs the watermark strategy itself.
 *
 * <p>A reader reports the watermark of its rows up to some version. The rows of one version are
 * unordered, so a report takes effect only once all rows up to its version are emitted. A report
 * depends only on the data, so it stays valid after a failover, and takes effect again when the
 * rows have been emitted again.
 */
final class WatermarkMerger implements WatermarkCoordinator {
    private static final long NONE = Long.MIN_VALUE;
    private static final CoordinatorEvents.TableWatermark INITIAL =
            new CoordinatorEvents.TableWatermark(NONE, false);

    private final ReaderTracker readers;
    private final SplitQueue queue;
    private final NavigableMap<Long, Long> byVersion = new TreeMap<>();
    private final Set<Integer> idleReaders = new HashSet<>();
    private final Map<Integer, Sent> sent = new HashMap<>();
    private CoordinatorEvents.TableWatermark current = INITIAL;
    private long completeVersion = -1;
    private boolean updateDue;

    /** The last event sent to a reader, and the newest version that was complete at that time. */
    private record Sent(CoordinatorEvents.TableWatermark event, long version) {}

    WatermarkMerger(ReaderTracker readers, SplitQueue queue) {
        this.readers = readers;
        this.queue = queue;
    }

    @Override
    public void handle(int subtask, SourceEvent event) {
        if (event instanceof CoordinatorEvents.WatermarkReport report) {
            if (report.watermark() != NONE) {
                byVersion.merge(report.version(), report.watermark(), Math::max);
            }
            if (report.idle()) {
                idleReaders.add(subtask);
            } else {
                idleReaders.remove(subtask);
            }
        }
    }

    @Override
    public void forget(int subtask) {
        idleReaders.remove(subtask);
        sent.remove(subtask);
        updateDue = true;
    }

    /**
     * A failed reader's splits must not go to a reader whose watermark has already passed their
     * rows.
     */
    @Override
    public boolean allows(int subtask, ReadCursor next) {
        Sent last = sent.get(subtask);
        return last == null || last.version() <= next.lastCompleteVersion();
    }

    @Override
    public void assigned(int subtask) {
        idleReaders.remove(subtask);
    }

    /**
     * A strategy based on the clock reports constantly, so its reports are forwarded once per poll.
     */
    @Override
    public void tick() {
        updateDue = true;
    }

    @Override
    public boolean update(Status discovery) {
        // A reader that has not reported yet may hold restored rows of any version.
        if (!readers.allStarted()) {
            return false;
        }
        ReadCursor oldest = readers.oldest(queue.next());
        boolean idle =
                (current.idle() || discovery == Status.CAUGHT_UP)
                        && idleReaders.size() == readers.count()
                        && queue.isEmpty()
                        && readers.allDrained();
        if (updateDue
                || idle != current.idle()
                || oldest.lastCompleteVersion() != completeVersion) {
            updateDue = false;
            completeVersion = oldest.lastCompleteVersion();
            current =
                    new CoordinatorEvents.TableWatermark(
                            oldest.inSnapshot() ? NONE : mergeComplete(), idle);
            readers.running().forEach(this::send);
        }
        return false;
    }

    /** Replaces the reports of complete versions by one, and returns its watermark. */
    private long mergeComplete() {
        NavigableMap<Long, Long> complete = byVersion.headMap(completeVersion, true);
        if (complete.isEmpty()) {
            return NONE;
        }
        long version = complete.lastKey();
        long watermark = complete.values().stream().reduce(NONE, Math::max);
        complete.clear();
        byVersion.put(version, watermark);
        return watermark;
    }

    private void send(int subtask) {
        Sent last = sent.getOrDefault(subtask, new Sent(INITIAL, -1));
        boolean advances = current.watermark() > last.event().watermark();
        if (advances || current.idle() != last.event().idle()) {
            CoordinatorEvents.TableWatermark event =
                    advances
                            ? current
                            : new CoordinatorEvents.TableWatermark(
                                    last.event().watermark(), current.idle());
            long version = advances ? Math.max(last.version(), completeVersion) : last.version();
            sent.put(subtask, new Sent(event, version));
            readers.send(subtask, event);
        }
    }
}
