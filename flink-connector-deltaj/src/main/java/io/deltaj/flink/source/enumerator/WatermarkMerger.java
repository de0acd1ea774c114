package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.Cursor;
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
 * Merges the watermarks that readers generate into the table's, and sends that to every reader.
 *
 * <p>A reader reports the watermark of its rows up to some version. Rows of one version are in no
 * order, so the report counts once every row up to that version is emitted. A report is a fact
 * about the data, and stays true after a failover: it just waits for the rows to be emitted again.
 */
final class WatermarkMerger implements WatermarkCoordinator {
    private static final long NONE = Long.MIN_VALUE;
    private static final CoordinatorEvents.TableWatermark AT_START =
            new CoordinatorEvents.TableWatermark(NONE, false);

    private final ReaderTracker readers;
    private final SplitQueue queue;
    private final NavigableMap<Long, Long> byVersion = new TreeMap<>();
    private final Set<Integer> idleReaders = new HashSet<>();
    private final Map<Integer, Sent> sent = new HashMap<>();
    private CoordinatorEvents.TableWatermark current = AT_START;
    private long completeVersion = -1;
    private boolean due;

    /** What a reader was last told, and the newest version that was complete by then. */
    private record Sent(CoordinatorEvents.TableWatermark time, long version) {}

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
        due = true;
    }

    /** A failed reader's rows must not go to one that kept running and is past them. */
    @Override
    public boolean allows(int subtask, Cursor next) {
        Sent last = sent.get(subtask);
        return last == null || last.version() <= next.lastCompleteVersion();
    }

    @Override
    public void assigned(int subtask) {
        idleReaders.remove(subtask);
    }

    /** A strategy that follows the clock reports all the time; that is passed on once a poll. */
    @Override
    public void tick() {
        due = true;
    }

    @Override
    public boolean update(Status discovery) {
        // A reader that has not greeted yet may hold restored rows of any version.
        if (!readers.allGreeted()) {
            return false;
        }
        Cursor oldest = readers.oldest(queue.next());
        boolean idle =
                (current.idle() || discovery == Status.CAUGHT_UP)
                        && idleReaders.size() == readers.count()
                        && queue.isEmpty()
                        && readers.allDrained();
        if (due || idle != current.idle() || oldest.lastCompleteVersion() != completeVersion) {
            due = false;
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
        Sent last = sent.getOrDefault(subtask, new Sent(AT_START, -1));
        boolean advances = current.watermark() > last.time().watermark();
        if (advances || current.idle() != last.time().idle()) {
            CoordinatorEvents.TableWatermark time =
                    advances
                            ? current
                            : new CoordinatorEvents.TableWatermark(
                                    last.time().watermark(), current.idle());
            long version = advances ? Math.max(last.version(), completeVersion) : last.version();
            sent.put(subtask, new Sent(time, version));
            readers.send(subtask, time);
        }
    }
}
