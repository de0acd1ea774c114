package io.deltaj.flink.source;

import io.deltaj.flink.source.enumerator.EnumeratorState;
import io.deltaj.flink.source.split.CoordinatorEvents;
import io.deltaj.flink.source.split.CoordinatorEvents.JobCheckpoints;
import io.deltaj.flink.source.split.DeltaSplit;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * The real enumerator and readers under a coordinator that a test drives step by step. Each reader
 * has a channel to one sink, which keeps order only within it and rolls back with the checkpoints.
 */
final class SimulatedJob implements AutoCloseable {
    private final List<RowData> sink = new ArrayList<>();
    private final List<SimulatedReader> readers = new ArrayList<>();
    private JobCheckpoints checkpoints = JobCheckpoints.ALIGNED;
    private DeltaSource source;
    private SimulatedCoordinator coordinator;
    private SplitEnumerator<DeltaSplit, EnumeratorState> enumerator;
    private Checkpoint last;
    private long checkpointId;

    record Checkpoint(long id, byte[] enumerator, List<List<byte[]>> readers, int sinkRows) {}

    static SimulatedJob start(DeltaSourceBuilder builder, int parallelism) throws Exception {
        return start(builder, parallelism, JobCheckpoints.ALIGNED);
    }

    static SimulatedJob start(
            DeltaSourceBuilder builder, int parallelism, JobCheckpoints checkpoints)
            throws Exception {
        SimulatedJob job = new SimulatedJob();
        job.checkpoints = checkpoints;
        try {
            job.restart(builder.build(), parallelism);
        } catch (RuntimeException e) {
            job.close();
            throw e;
        }
        return job;
    }

    /** Returns the rows of a read that ends, in the order of one reader. */
    static List<String> read(DeltaSourceBuilder builder) throws Exception {
        try (SimulatedJob job = start(builder.bounded(), 1, JobCheckpoints.NONE)) {
            job.run();
            if (!job.hasEnded()) {
                throw new AssertionError("The read did not end");
            }
            return job.rows();
        }
    }

    /** Goes back to the last checkpoint with a new enumerator, dealing out the readers' splits. */
    void restart(DeltaSource newSource, int parallelism) throws Exception {
        close();
        source = newSource;
        coordinator = new SimulatedCoordinator(readers, parallelism);
        List<List<byte[]>> dealt = new ArrayList<>();
        IntStream.range(0, parallelism).forEach(i -> dealt.add(new ArrayList<>()));
        if (last == null) {
            enumerator = source.createEnumerator(coordinator);
        } else {
            enumerator =
                    source.restoreEnumerator(
                            coordinator,
                            SimpleVersionedSerialization.readVersionAndDeSerialize(
                                    source.getEnumeratorCheckpointSerializer(), last.enumerator()));
            // Dealing from the top moves a lone split to another subtask than its first.
            int next = 0;
            for (byte[] split : last.readers().stream().flatMap(List::stream).toList()) {
                dealt.get(parallelism - 1 - next++ % parallelism).add(split);
            }
            last = new Checkpoint(last.id(), last.enumerator(), dealt, last.sinkRows());
        }
        enumerator.start();
        startReaders();
    }

    /** Fails all readers but not the enumerator, as a failure downstream of a shuffle does. */
    void failReaders() throws Exception {
        closeReaders();
        for (int subtask = 0; subtask < coordinator.currentParallelism(); subtask++) {
            enumerator.addSplitsBack(coordinator.takeBack(subtask), subtask);
        }
        startReaders();
    }

    private void startReaders() throws Exception {
        sink.subList(last == null ? 0 : last.sinkRows(), sink.size()).clear();
        for (int i = 0; i < coordinator.currentParallelism(); i++) {
            int subtask = i;
            SimulatedReader reader =
                    new SimulatedReader(
                            source,
                            last == null ? List.of() : last.readers().get(subtask),
                            event -> deliver(subtask, event));
            readers.add(reader);
            enumerator.addReader(subtask);
            reader.start();
        }
    }

    private void deliver(int subtask, SourceEvent event) {
        if (event == null) {
            enumerator.handleSplitRequest(subtask, null);
        } else if (event instanceof CoordinatorEvents.ReaderStarted started) {
            enumerator.handleSourceEvent(
                    subtask,
                    new CoordinatorEvents.ReaderStarted(checkpoints, started.oldestUnread()));
        } else {
            enumerator.handleSourceEvent(subtask, event);
        }
    }

    /** Runs until nothing more happens without a poll or a checkpoint. */
    SimulatedJob run() throws Exception {
        for (boolean busy = true; busy; ) {
            busy = coordinator.finishCall();
            for (SimulatedReader reader : readers) {
                busy |= reader.step();
            }
        }
        drainChannels();
        return this;
    }

    /** Lets the poll interval pass, and runs. */
    SimulatedJob poll() throws Exception {
        coordinator.tick();
        return run();
    }

    /** Runs the enumerator alone, as if the readers were under back pressure. */
    SimulatedJob plan() {
        while (coordinator.finishCall()) {}
        return this;
    }

    /** Does one small thing: a poll, a planner's answer, a reader's turn or a delivery. */
    void step(Random random) throws Exception {
        SimulatedReader reader = readers.get(random.nextInt(readers.size()));
        switch (random.nextInt(8)) {
            case 0 -> coordinator.tick();
            case 1 -> coordinator.finishCall();
            case 2 -> reader.deliver(sink, random.nextInt(20));
            default -> reader.step();
        }
    }

    /** Begins an aligned checkpoint. */
    Checkpoint barrier() throws Exception {
        long id = ++checkpointId;
        byte[] state =
                SimpleVersionedSerialization.writeVersionAndSerialize(
                        source.getEnumeratorCheckpointSerializer(), enumerator.snapshotState(id));
        coordinator.barrier(id);
        List<List<byte[]>> splits = new ArrayList<>();
        for (SimulatedReader reader : readers) {
            splits.add(reader.snapshot(id));
        }
        drainChannels();
        return new Checkpoint(id, state, splits, sink.size());
    }

    void complete(Checkpoint checkpoint) {
        last = checkpoint;
        coordinator.completed(checkpoint.id());
        try {
            enumerator.notifyCheckpointComplete(checkpoint.id());
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    Checkpoint checkpoint() throws Exception {
        Checkpoint checkpoint = barrier();
        complete(checkpoint);
        return checkpoint;
    }

    /** Makes the next restart use a checkpoint of another job. */
    void adopt(Checkpoint checkpoint) {
        last = checkpoint;
    }

    // The last reader's channel goes first, so that no order comes about by luck.
    private void drainChannels() {
        for (int i = readers.size() - 1; i >= 0; i--) {
            readers.get(i).deliver(sink, Integer.MAX_VALUE);
        }
    }

    boolean hasEnded() {
        return readers.stream().allMatch(SimulatedReader::hasEnded);
    }

    SimulatedReader reader(int subtask) {
        return readers.get(subtask);
    }

    SimulatedCoordinator coordinator() {
        return coordinator;
    }

    SplitEnumerator<DeltaSplit, EnumeratorState> enumerator() {
        return enumerator;
    }

    List<RowData> rowData() {
        return sink;
    }

    List<Row> external() {
        return TestTables.toExternal(source.getRowType(), sink);
    }

    /** Returns the sink's rows in order, as text such as {@code -D 1, a}. */
    List<String> rows() {
        return external().stream().map(Sql::text).toList();
    }

    private void closeReaders() throws Exception {
        for (SimulatedReader reader : readers) {
            reader.close();
        }
        readers.clear();
    }

    @Override
    public void close() throws Exception {
        closeReaders();
        if (enumerator != null) {
            enumerator.close();
        }
    }
}
