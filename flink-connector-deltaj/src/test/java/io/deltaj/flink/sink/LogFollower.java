package io.deltaj.flink.sink;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.commit.TableAggregator;
import io.deltaj.flink.sink.commit.TableCommitter;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.SinkSerializers;
import io.deltaj.flink.sink.mode.RowOrigin;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.writer.TableFlusher;
import io.deltaj.testing.TestTables;

import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Applies a database's log to one table, without any Flink operator. What it hands to the committer
 * goes through its stored form.
 */
public final class LogFollower implements AutoCloseable {
    private final SinkSpec spec;
    private final WriterResources resources = WriterResources.standalone();
    private final TableAggregator aggregator;
    private final Deque<Committable> pending = new ArrayDeque<>();

    private TableFlusher writer;
    private TableCommitter committer;
    private long checkpoint;

    /** Opens a table whose key is {@code id}. Options are given as keys and values in turn. */
    public LogFollower(Path table, String columns, String... options) throws IOException {
        Map<String, String> all = new HashMap<>(Map.of("sink.auto-compact", "false"));
        for (int i = 0; i < options.length; i += 2) {
            all.put(options[i], options[i + 1]);
        }
        this.spec =
                new SinkPlanner(
                                TableOptions.of(TableRef.at(table.toString()), all),
                                TestTables.rowType(columns),
                                List.of(),
                                List.of(),
                                Map.of(),
                                new PrimaryKey(List.of("id")),
                                false,
                                SinkSpec.Creation.IF_MISSING,
                                null,
                                null,
                                null)
                        .plan();
        this.aggregator = new TableAggregator(spec, true, "log", -1);
        this.writer = openWriter();
        this.committer = new TableCommitter(spec, resources, report -> {});
    }

    private TableFlusher openWriter() throws IOException {
        return new TableFlusher(spec, spec.rowType(), resources, new Subtask(0, 1, true, false));
    }

    /** Writes a change at an offset of the log. */
    public LogFollower write(long offset, RowData row, String... unchanged) throws IOException {
        if (unchanged.length > 0) {
            writer.startKeeping().ifPresent(aggregator::add);
        }
        writer.write(
                row,
                new RowOrigin(
                        List.of(unchanged), List.of(), new RowOrigin.Place(0, offset), false));
        return this;
    }

    /** Flushes as an aborted checkpoint does, so that the next commit has several flushes. */
    public LogFollower flush() throws IOException {
        writer.flush(false).ifPresent(aggregator::add);
        return this;
    }

    /** Makes the writer forget which of its flushes are committed. */
    public LogFollower dropCaches() throws IOException {
        writer.dropCaches();
        return this;
    }

    /** Takes a checkpoint that does not complete yet. */
    public LogFollower barrier() throws IOException {
        flush();
        Optional<Committable> committable = aggregator.atBarrier(++checkpoint);
        if (committable.isPresent()) {
            SimpleVersionedSerializer<Committable> format = SinkSerializers.COMMITTABLE;
            pending.add(
                    format.deserialize(format.getVersion(), format.serialize(committable.get())));
        }
        return this;
    }

    /** Completes all checkpoints. */
    public LogFollower commit() throws IOException {
        while (!pending.isEmpty()) {
            committer.commit(pending.removeFirst(), false);
        }
        return this;
    }

    public LogFollower checkpoint() throws IOException {
        return barrier().commit();
    }

    /** Takes a checkpoint, fails before it is committed, and restores it. */
    public LogFollower restart() throws Exception {
        barrier();
        close();
        committer = new TableCommitter(spec, resources, report -> {});
        while (!pending.isEmpty()) {
            committer.commit(pending.removeFirst(), true);
        }
        writer = openWriter();
        return this;
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(writer, committer);
    }
}
