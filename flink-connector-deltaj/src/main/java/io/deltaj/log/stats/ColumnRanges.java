package io.deltaj.log.stats;

import io.deltaj.common.Internal;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.StructField;
import io.deltaj.parquet.read.PageStats;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * Finds bounds that certainly enclose the values of some top-level columns, whether they are stored
 * in the files or are partition columns. An answer is empty if one of the columns is null in every
 * row. It is thread-safe.
 */
@Internal
public final class ColumnRanges {
    private final Metadata metadata;
    private final List<StructField> columns;
    private final List<StatsColumn> stored = new ArrayList<>();
    private final StatsReader reader;
    private final LooseBounds bounds;

    public ColumnRanges(Metadata metadata, List<StructField> columns) {
        this.metadata = metadata;
        this.columns = columns;
        for (StructField column : columns) {
            if (!metadata.columns().isPartition(column.name())) {
                stored.add(
                        new StatsColumn(List.of(metadata.columns().physicalName(column)), column));
            }
        }
        this.reader = new StatsReader(stored);
        this.bounds =
                new LooseBounds(
                        TableProperty.STATS_STRING_PREFIX_LENGTH.get(metadata.configuration()));
    }

    /** Answers from the log, for the rows that the entry's deletion vector leaves. */
    public Optional<List<ColumnStats>> ofFile(AddFile file) {
        StatsReader.Parsed parsed = reader.read(file.stats());
        return of(
                file,
                parsed.rowCount(),
                i -> bounds.loosen(parsed.column(i), stored.get(i).field()));
    }

    /** Answers from a page's statistics of those columns that are not partition columns. */
    public Optional<List<ColumnStats>> ofPage(AddFile file, PageStats page) {
        return of(
                file,
                page.rowCount(),
                i -> ColumnStats.of(page.columns().get(i), stored.get(i).field().type()));
    }

    private Optional<List<ColumnStats>> of(
            AddFile file, long rowCount, IntFunction<ColumnStats> ofStored) {
        List<ColumnStats> all = new ArrayList<>(columns.size());
        int next = 0;
        for (StructField column : columns) {
            ColumnStats stats =
                    metadata.columns().isPartition(column.name())
                            ? ofPartition(file, column, rowCount)
                            : ofStored.apply(next++);
            if (rowCount >= 0 && stats.nullCount() == rowCount) {
                return Optional.empty();
            }
            all.add(stats);
        }
        return Optional.of(all);
    }

    private ColumnStats ofPartition(AddFile file, StructField column, long rowCount) {
        try {
            Object value = PartitionValues.read(metadata, column, file.partitionValues());
            return new ColumnStats(value, value, value == null ? rowCount : -1, true);
        } catch (IllegalArgumentException malformed) {
            // Reading the file reports it.
            return ColumnStats.UNKNOWN;
        }
    }
}
