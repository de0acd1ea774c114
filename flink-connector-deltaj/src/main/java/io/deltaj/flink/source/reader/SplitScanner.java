package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.source.offset.FilePosition.Part;
import io.deltaj.flink.source.query.Query;
import io.deltaj.flink.source.split.PlannedSlice;
import io.deltaj.log.expr.Expression;
import io.deltaj.storage.Storage;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Reads the slices of one split after another, with one file open at a time. */
final class SplitScanner implements Closeable {
    private final Storage storage;
    private final ReadPlan plan;
    private final @Nullable RowCondition condition;
    private final @Nullable KeyChanges keyChanges;
    private List<PlannedSlice> slices = List.of();
    private int index;
    private @Nullable DataFileReader file;

    SplitScanner(Query query) {
        Expression filter = query.rowFilter();
        this.storage = query.options().storage();
        this.plan = query.plan();
        this.condition = filter == null ? null : new RowCondition(plan, filter);
        this.keyChanges = query.primaryKey().isEmpty() ? null : new KeyChanges(query, storage);
    }

    /**
     * Returns the next rows of a split, or nothing at its end. Given another list than last time,
     * it starts on that.
     */
    @SuppressWarnings("ReferenceEquality")
    Optional<Chunk> next(List<PlannedSlice> split) throws IOException {
        if (split != slices) {
            close();
            slices = split;
            index = 0;
        }
        for (; index < slices.size(); index++) {
            PlannedSlice planned = slices.get(index);
            if (file == null) {
                file =
                        DataFileReader.open(
                                storage, plan, planned.slice(), planned.position().firstRow());
            }
            RowBatch batch = file.next();
            if (batch != null) {
                // Even a chunk without rows moves the position on.
                return Optional.of(
                        new Chunk(index, batch, select(planned, batch), deletes(planned, batch)));
            }
            close();
        }
        return Optional.empty();
    }

    private @Nullable BitSet deletes(PlannedSlice planned, RowBatch batch) throws IOException {
        return keyChanges != null && planned.position().part() == Part.RETRACTIONS
                ? keyChanges.in(planned.slice(), batch)
                : null;
    }

    private int @Nullable [] select(PlannedSlice planned, RowBatch batch) {
        boolean mixed = planned.slice().isChangeFile();
        if (!mixed && condition == null) {
            return null;
        }
        boolean retractions = planned.position().part() == Part.RETRACTIONS;
        int[] selected = new int[batch.size()];
        int count = 0;
        for (int i = 0; i < selected.length; i++) {
            if ((!mixed || batch.changeType(i).isRetraction() == retractions)
                    && (condition == null || condition.test(batch.row(i)))) {
                selected[count++] = i;
            }
        }
        return Arrays.copyOf(selected, count);
    }

    @Override
    public void close() throws IOException {
        DataFileReader closing = file;
        file = null;
        if (closing != null) {
            closing.close();
        }
    }
}
