package io.deltaj.log.checkpoint;

import io.deltaj.common.LazyIterator;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Streams the adds and removes of one checkpoint part or sidecar. */
final class ParquetFileActions extends LazyIterator<Action> {
    private final FileQuery query;
    private final List<Field> columns;
    private final ActionColumnReader reader;
    private final StructStatsReader structStats;
    private @Nullable FileActionColumns adds;
    private @Nullable FileActionColumns removes;
    private long firstRow;
    private int rows;
    private int row;

    /**
     * @param footer the row groups to read, or null for all
     */
    ParquetFileActions(
            LogDirectory log, Location location, @Nullable ParquetFooter footer, FileQuery query) {
        this.query = query;
        this.columns = columnsFor(query);
        this.reader = new ActionColumnReader(log, location, footer, 0, columns);
        this.structStats = new StructStatsReader(log, location, reader.storedColumns());
    }

    private static List<Field> columnsFor(FileQuery query) {
        List<Field> columns = new ArrayList<>();
        if (query.adds()) {
            Field stats = Field.optional(CheckpointSchema.STATS, FieldType.Simple.STRING);
            columns.add(
                    query.stats()
                            ? CheckpointSchema.extend(CheckpointSchema.ADD, stats)
                            : CheckpointSchema.ADD);
        }
        if (query.removes()) {
            columns.add(CheckpointSchema.REMOVE);
        }
        return columns;
    }

    @Override
    protected @Nullable Action computeNext() {
        try {
            Action action = null;
            while (action == null && (row < rows || nextBatch())) {
                action = actionAt(row++);
            }
            return action;
        } catch (IllegalArgumentException e) {
            throw reader.damaged(e);
        }
    }

    private boolean nextBatch() {
        ColumnBatch batch = reader.next();
        if (batch == null) {
            return false;
        }

        int last = columns.size() - 1;
        adds = query.adds() ? new FileActionColumns(columns.get(0), batch.column(0)) : null;
        removes =
                query.removes()
                        ? new FileActionColumns(columns.get(last), batch.column(last))
                        : null;
        firstRow = batch.firstRowIndex();
        rows = batch.size();
        row = 0;
        return true;
    }

    private @Nullable Action actionAt(int index) {
        if (adds == null || !adds.has(index)) {
            return removes != null && removes.has(index) ? removes.remove(index) : null;
        }
        Map<String, String> partitionValues = adds.partitionValues(index);
        Predicate<Map<String, String>> partitions = query.partitions();
        if (partitions != null && !partitions.test(partitionValues)) {
            return null;
        }
        AddFile file = adds.add(index, partitionValues);
        return file.stats() == null && query.stats()
                ? file.withStats(structStats.jsonAt(firstRow + index, file.path()))
                : file;
    }

    @Override
    public void close() {
        try (reader) {
            structStats.close();
        }
    }
}
