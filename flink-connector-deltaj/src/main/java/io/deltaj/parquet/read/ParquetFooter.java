package io.deltaj.parquet.read;

import io.deltaj.common.Internal;
import io.deltaj.parquet.schema.Field;
import io.deltaj.storage.InputFile;

import java.io.IOException;
import java.util.List;

/** A file's schema and row groups. It is immutable, and can serve several readers. */
@Internal
@SuppressWarnings("DoNotCallSuggester")
public final class ParquetFooter {

    private ParquetFooter() {}

    /** Reads the footer and leaves the file open. */
    public static ParquetFooter read(InputFile file) throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    public long rowCount() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns the file's own columns, without those that no field type can hold. */
    public List<Field> fields() {
        throw new UnsupportedOperationException("PENDING");
    }
}
