package io.deltaj.parquet.read;

import io.deltaj.common.Internal;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.storage.InputFile;

import java.io.IOException;
import java.util.List;

/** A file's schema and row groups. It is immutable, and can serve several readers. */
@Internal
public final class ParquetFooter {
    final CheckedFooter stored;

    private ParquetFooter(CheckedFooter stored) {
        this.stored = stored;
    }

    /** Reads the footer and leaves the file open. */
    public static ParquetFooter read(InputFile file) throws IOException {
        return UnreadableFile.naming(
                file.location(), () -> new ParquetFooter(CheckedFooter.read(file)));
    }

    public long rowCount() {
        return stored.groups().stream().mapToLong(CheckedFooter.Group::rowCount).sum();
    }

    /** Returns the file's own columns, without those that no field type can hold. */
    public List<Field> fields() {
        return new OwnFields(stored).of(stored.fields());
    }
}
