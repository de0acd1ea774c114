package io.deltaj.log.checkpoint;

import io.deltaj.common.DeltaException;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.parquet.read.ParquetReader;
import io.deltaj.parquet.read.ReadOptions;
import io.deltaj.parquet.read.RowGroupStats;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/**
 * Reads selected action columns of one Parquet file, and skips row groups in which they are all
 * null.
 */
final class ActionColumnReader implements AutoCloseable {
    private final LogDirectory log;
    private final Location location;
    private final ParquetReader reader;
    private final List<Field> storedColumns;

    ActionColumnReader(LogDirectory log, Location location, long firstRow, List<Field> columns) {
        this(log, location, null, firstRow, columns);
    }

    /**
     * @param known the file's footer, if the caller has read it
     */
    ActionColumnReader(
            LogDirectory log,
            Location location,
            @Nullable ParquetFooter known,
            long firstRow,
            List<Field> columns) {
        this.log = log;
        this.location = location;
        try {
            InputFile file = log.storage().open(location);
            ParquetFooter footer;
            try {
                footer = known == null ? ParquetFooter.read(file) : known;
                this.storedColumns = footer.fields();
            } catch (IOException | RuntimeException e) {
                file.close();
                throw e;
            }

            ReadOptions options =
                    ReadOptions.DEFAULT
                            .withReuseBatches(true)
                            .withFirstRow(firstRow)
                            .withRowGroupFilter(group -> hasAny(group, columns));
            this.reader = ParquetReader.open(file, footer, columns, options);
        } catch (IOException e) {
            throw log.unreadable(location, e);
        } catch (DeltaException e) {
            throw damaged(e);
        }
    }

    private static boolean hasAny(RowGroupStats group, List<Field> actions) {
        for (Field action : actions) {
            List<String> key =
                    List.of(action.name(), CheckpointSchema.children(action).get(0).name());
            if (group.column(key)
                    .filter(stats -> stats.nullCount() == group.rowCount())
                    .isEmpty()) {
                return true;
            }
        }
        return false;
    }

    /** Returns all columns that the file has, selected or not. */
    List<Field> storedColumns() {
        return storedColumns;
    }

    /** Returns null at the end. A batch is valid until the next is read. */
    @Nullable ColumnBatch next() {
        try {
            return reader.next();
        } catch (IOException e) {
            throw log.unreadable(location, e);
        } catch (DeltaException e) {
            throw damaged(e);
        }
    }

    DeltaException damaged(RuntimeException cause) {
        return log.damaged(
                location, String.valueOf(cause.getMessage()).replaceFirst("\\.$", ""), cause);
    }

    @Override
    public void close() {
        try {
            reader.close();
        } catch (IOException e) {
            throw log.unreadable(location, e);
        }
    }
}
