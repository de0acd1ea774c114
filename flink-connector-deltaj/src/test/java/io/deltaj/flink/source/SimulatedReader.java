package io.deltaj.flink.source;

import io.deltaj.flink.source.split.CoordinatorEvents;
import io.deltaj.flink.source.split.DeltaSplit;

import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.connector.testutils.source.reader.TestingReaderContext;
import org.apache.flink.connector.testutils.source.reader.TestingReaderOutput;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A real reader, and the channel that its rows wait in. */
final class SimulatedReader {
    private final DeltaSource source;
    private final SourceReader<RowData, DeltaSplit> reader;
    private final List<RowData> channel = new ArrayList<>();
    private final List<DeltaSplit> splits = new ArrayList<>();
    private final List<SourceEvent> events = new ArrayList<>();
    private boolean active;
    private boolean ended;
    private int emitted;
    private long watermark = Long.MIN_VALUE;
    private boolean idle;
    private int late;

    private final TestingReaderOutput<RowData> output =
            new TestingReaderOutput<>() {
                @Override
                public void collect(RowData row) {
                    channel.add(row);
                    emitted++;
                }

                @Override
                public void collect(RowData row, long timestamp) {
                    late += timestamp <= watermark ? 1 : 0;
                    collect(row);
                }

                @Override
                public void emitWatermark(Watermark next) {
                    watermark = next.getTimestamp();
                }

                @Override
                public void markIdle() {
                    idle = true;
                }

                @Override
                public void markActive() {
                    idle = false;
                }
            };

    /** Tells {@code enumerator} of each event, and of a request for a split with null. */
    SimulatedReader(DeltaSource source, List<byte[]> state, Consumer<SourceEvent> enumerator)
            throws IOException {
        this.source = source;
        this.reader =
                source.createReader(
                        new TestingReaderContext() {
                            @Override
                            public void sendSplitRequest() {
                                active = false;
                                enumerator.accept(null);
                            }

                            @Override
                            public void sendSourceEventToCoordinator(SourceEvent event) {
                                enumerator.accept(event);
                            }
                        });
        for (byte[] bytes : state) {
            add(
                    List.of(
                            SimpleVersionedSerialization.readVersionAndDeSerialize(
                                    source.getSplitSerializer(), bytes)));
        }
    }

    void start() {
        active = false;
        reader.start();
    }

    void add(List<DeltaSplit> assigned) {
        splits.addAll(assigned);
        active = true;
        reader.addSplits(assigned);
    }

    void noMoreSplits() {
        active = true;
        reader.notifyNoMoreSplits();
    }

    void receive(SourceEvent event) {
        if (event instanceof CoordinatorEvents.RestoreApproved) {
            active = true;
            reader.handleSourceEvents(event);
        } else if (event instanceof CoordinatorEvents.TableWatermark) {
            reader.handleSourceEvents(event);
        } else {
            // Passed on, it would make the test wait for a watermark's head start.
            events.add(event);
        }
    }

    /** Polls until rows come or the work ends, and says whether there was any work. */
    boolean step() throws Exception {
        boolean hadWork = active;
        for (int before = emitted; active && emitted == before; ) {
            reader.isAvailable().get();
            if (reader.pollNext(output) == InputStatus.END_OF_INPUT) {
                ended = true;
                active = false;
            }
        }
        return hadWork;
    }

    /** Polls once, as Flink does on each tick, and returns the last watermark emitted. */
    long pollWatermark() throws Exception {
        reader.pollNext(output);
        return watermark;
    }

    boolean isIdle() {
        return idle;
    }

    /** Counts the rows that came behind a watermark that had passed their timestamp. */
    int late() {
        return late;
    }

    List<byte[]> snapshot(long checkpointId) throws IOException {
        List<byte[]> state = new ArrayList<>();
        for (DeltaSplit split : reader.snapshotState(checkpointId)) {
            state.add(
                    SimpleVersionedSerialization.writeVersionAndSerialize(
                            source.getSplitSerializer(), split));
        }
        return state;
    }

    void deliver(List<RowData> sink, int most) {
        List<RowData> first = channel.subList(0, Math.min(most, channel.size()));
        sink.addAll(first);
        first.clear();
    }

    boolean hasEnded() {
        return ended;
    }

    int emitted() {
        return emitted;
    }

    List<DeltaSplit> splits() {
        return splits;
    }

    List<SourceEvent> events() {
        return events;
    }

    void close() throws Exception {
        reader.close();
    }
}
