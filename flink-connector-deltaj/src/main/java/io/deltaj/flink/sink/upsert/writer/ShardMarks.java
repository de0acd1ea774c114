package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.mark.MarkLog;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.merge.MarkIndex;
import io.deltaj.flink.sink.upsert.merge.MergePlan;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The remembered deletes of one writer's keys: those of the table, and of the writer's pending
 * flushes.
 */
final class ShardMarks implements Closeable {
    private final DeltaLog log;
    private final MarkLog lists;
    private final HashRange ownRange;
    private final Path directory;
    private final List<MarkFile> pending = new ArrayList<>();

    private @Nullable MarkIndex index;

    ShardMarks(WriterContext context) {
        this.log = context.log();
        this.lists = new MarkLog(log);
        this.ownRange = context.subtask().ownRange();
        this.directory = context.resources().temporaryDirectory();
    }

    /** Returns the marks for a search's snapshot, or null if none count. */
    @Nullable MarkIndex at(RowSearch search, MergePlan plan, HashRange keys) throws IOException {
        Set<Long> uncommitted = Set.copyOf(search.pendingFlushes());
        String scope = plan.markScope();
        pending.removeIf(
                file -> !uncommitted.contains(file.flushId()) || !file.scope().equals(scope));
        Snapshot snapshot = search.snapshot();
        if (snapshot == null || !plan.rule().isOrdered()) {
            return null;
        }
        if (index == null || !index.serves(scope, keys)) {
            close();
            index =
                    new MarkIndex(
                            log,
                            scope,
                            ownRange.covers(keys) ? ownRange : HashRange.ALL,
                            directory);
        }
        MarkIndex current = index;
        return lists.read(snapshot, list -> current.advance(list, pending));
    }

    void addPending(@Nullable MarkFile file) {
        if (file != null) {
            pending.add(file);
        }
    }

    @Override
    public void close() throws IOException {
        MarkIndex dropped = index;
        index = null;
        if (dropped != null) {
            dropped.close();
        }
    }
}
