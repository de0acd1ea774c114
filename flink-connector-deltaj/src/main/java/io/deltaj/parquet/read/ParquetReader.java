package io.deltaj.parquet.read;

import io.deltaj.common.Internal;
import io.deltaj.parquet.schema.Field;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.InputFile;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * Reads the requested fields of one file, in order. A field that the file lacks is null, and a
 * stored type is widened to the requested one. A corrupt file or a type that does not fit gives a
 * {@link io.deltaj.common.DeltaException} that names the file; an IOException is the storage's.
 */
@Internal
@SuppressWarnings("DoNotCallSuggester")
public final class ParquetReader implements Closeable {

    private ParquetReader() {}

    /** Takes over the file: it is closed with the reader, or at once if this throws. */
    public static ParquetReader open(InputFile file, List<Field> fields, ReadOptions options)
            throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    /** The same, for a caller that has read the footer already. */
    public static ParquetReader open(
            InputFile file, ParquetFooter footer, List<Field> fields, ReadOptions options)
            throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns the next consecutive rows, at least one, or null at the end. */
    public @Nullable ColumnBatch next() throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    @Override
    public void close() throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }
}
