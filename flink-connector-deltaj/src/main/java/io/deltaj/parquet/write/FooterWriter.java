package io.deltaj.parquet.write;

import io.deltaj.common.DeltaException;
import io.deltaj.parquet.bytes.ByteSink;
import io.deltaj.parquet.bytes.MetadataChecksums;
import io.deltaj.parquet.read.file.StoredFile;
import io.deltaj.parquet.write.page.WrittenChunk;
import io.deltaj.storage.OutputFile;

import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.TypeDefinedOrder;
import org.apache.parquet.format.Util;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** Collects the row groups of a file, and ends it with page indexes and footer. */
final class FooterWriter {
    static final byte[] MAGIC = {'P', 'A', 'R', '1'};

    /** Parquet-java ignores string statistics unless this parses as "name version number". */
    private static final String CREATED_BY =
            "deltaj version "
                    + Objects.requireNonNullElse(
                            FooterWriter.class.getPackage().getImplementationVersion(), "0.0.0");

    /**
     * Spark 3 refuses dates before 1582 and timestamps before 1900 unless a file says that Spark 3
     * or later wrote it, which is its only way to learn that the calendar is proleptic Gregorian.
     */
    private static final KeyValue GREGORIAN =
            new KeyValue("org.apache.spark.version").setValue("3.5.0");

    private static final int CHUNK_OVERHEAD = 640;

    private final List<RowGroup> groups = new ArrayList<>();
    private final List<WrittenChunk> chunks = new ArrayList<>();
    private long memorySize;

    void add(List<WrittenChunk> columns, long start, long rows) {
        RowGroup group = new RowGroup().setNum_rows(rows).setFile_offset(start);
        long compressed = 0;
        long uncompressed = 0;
        for (WrittenChunk chunk : columns) {
            ColumnMetaData metadata = chunk.metadata().meta_data;
            group.addToColumns(chunk.metadata());
            compressed += metadata.total_compressed_size;
            uncompressed += metadata.total_uncompressed_size;
            memorySize +=
                    (long) CHUNK_OVERHEAD + chunk.columnIndex().length + chunk.offsetIndex().length;
        }
        groups.add(group.setTotal_compressed_size(compressed).setTotal_byte_size(uncompressed));
        chunks.addAll(columns);
    }

    long memorySize() {
        return memorySize;
    }

    void writeTo(OutputFile out, FileLayout layout, long rows) throws IOException {
        for (WrittenChunk chunk : chunks) {
            byte[] index = chunk.columnIndex();
            if (index.length > 0) {
                chunk.metadata()
                        .setColumn_index_offset(out.position())
                        .setColumn_index_length(index.length);
                out.write(index);
            }
        }
        for (WrittenChunk chunk : chunks) {
            byte[] index = chunk.offsetIndex();
            if (index.length > 0) {
                chunk.metadata()
                        .setOffset_index_offset(out.position())
                        .setOffset_index_length(index.length);
                out.write(index);
            }
        }
        ColumnOrder order = ColumnOrder.TYPE_ORDER(new TypeDefinedOrder());
        FileMetaData metadata =
                new FileMetaData(1, layout.schema, rows, groups)
                        .setCreated_by(CREATED_BY)
                        .setKey_value_metadata(List.of(GREGORIAN))
                        .setColumn_orders(Collections.nCopies(layout.leaves.size(), order));
        ByteSink footer = new ByteSink();
        Util.writeFileMetaData(metadata, footer);
        if (footer.size() > StoredFile.MAX_FOOTER_LENGTH) {
            throw new DeltaException(
                    "Cannot write %s: its footer is over the limit of %d MB. Lower 'sink.target-file-size', or raise 'sink.buffer-size' for fewer row groups."
                            .formatted(out.location(), StoredFile.MAX_FOOTER_LENGTH >> 20));
        }
        out.write(MetadataChecksums.footerPrefix(footer.bytes(), 0, footer.size()));
        footer.writeLittleEndian(footer.size(), Integer.BYTES);
        footer.write(MAGIC);
        out.write(footer.bytes(), 0, footer.size());
    }
}
