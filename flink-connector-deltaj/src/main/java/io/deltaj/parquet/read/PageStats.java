package io.deltaj.parquet.read;

import io.deltaj.common.Internal;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.LeafStats;
import io.deltaj.parquet.read.convert.LegacyCalendar;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.PageIndexes;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.ColumnChunk;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeSet;

/**
 * Consecutive rows that lie in one page of each requested column.
 *
 * @param columns the statistics of those pages. Their null count is the row count if all these rows
 *     are null, and otherwise unknown.
 */
@Internal
public record PageStats(long firstRow, long rowCount, List<LeafStats> columns) {
    /**
     * Returns stretches that tile all rows of a file, for primitive top-level fields. A chunk
     * without page indexes counts as one page. The file stays open.
     */
    public static List<PageStats> read(InputFile file, List<Field> fields, ReadOptions options)
            throws IOException {
        return UnreadableFile.naming(
                file.location(), () -> read(file, CheckedFooter.read(file), fields, options));
    }

    private static List<PageStats> read(
            InputFile file, CheckedFooter footer, List<Field> fields, ReadOptions options)
            throws IOException {
        LegacyCalendar calendar = new LegacyCalendar(footer, options.assumedZone());
        ProjectedReaders projection =
                new ProjectedReaders(file, footer, calendar, fields, options.matchById(), false);
        List<ColumnChunk> chunks = new ArrayList<>();
        footer.groups().forEach(group -> chunks.addAll(projection.chunksIn(group)));
        PageIndexes indexes = PageIndexes.read(file, footer, chunks, true);
        List<PageStats> pages = new ArrayList<>();
        for (CheckedFooter.Group group : footer.groups()) {
            List<NavigableMap<Long, LeafStats>> columns = new ArrayList<>();
            for (int field = 0; field < fields.size(); field++) {
                columns.add(projection.stats().ofPages(group, field, indexes));
            }
            tile(group, columns, pages);
        }
        return pages;
    }

    private static void tile(
            CheckedFooter.Group group,
            List<NavigableMap<Long, LeafStats>> columns,
            List<PageStats> out) {
        TreeSet<Long> ends = new TreeSet<>(List.of(group.rowCount()));
        columns.forEach(pages -> ends.addAll(pages.keySet()));
        long start = 0;
        for (long end : ends.tailSet(0L, false)) {
            List<LeafStats> stats = new ArrayList<>();
            for (NavigableMap<Long, LeafStats> pages : columns) {
                LeafStats page = pages.floorEntry(start).getValue();
                long pageEnd = Objects.requireNonNullElse(pages.higherKey(start), group.rowCount());
                boolean allNull = page.nullCount() == pageEnd - pages.floorKey(start);
                long nulls = allNull ? end - start : -1;
                stats.add(new LeafStats(page.min(), page.max(), nulls, page.mayHaveNaN()));
            }
            out.add(new PageStats(group.firstRow() + start, end - start, stats));
            start = end;
        }
    }
}
