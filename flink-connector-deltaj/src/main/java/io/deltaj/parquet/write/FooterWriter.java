package io.deltaj.parquet.write;

import io.deltaj.common.DeltaException;
import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.MetadataChecksums;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.Thrift;
import io.deltaj.storage.OutputFile;

import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.TypeDefinedOrder;
import org.apache.parquet.format.Util;

import java.io.IOException;
import java.util.AbstractList;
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

    /** The approximate footer bytes for a column and for a column chunk, without the name. */
    private static final int COLUMN_BYTES = 16;

    private static final int CHUNK_BYTES = 96;

    /**
     * A finished row group. It is held serialized, since its objects take eight times as much heap.
     * The offsets of its page indexes count from the start of all indexes of their kind.
     */
    private record Group(byte[] metadata, byte[] columnIndexes, byte[] offsetIndexes) {}

    private final ParquetLayout layout;
    private final long schemaBytes;
    private final long groupBytes;
    private final List<Group> groups = new ArrayList<>();
    private long metadataBytes;
    private long columnIndexBytes;
    private long offsetIndexBytes;

    FooterWriter(ParquetLayout layout) {
        this.layout = layout;
        this.schemaBytes =
                layout.schema.stream()
                        .mapToLong(column -> COLUMN_BYTES + (long) column.name.length())
                        .sum();
        this.groupBytes =
                layout.leaves.stream()
                        .mapToLong(
                                leaf -> CHUNK_BYTES + (long) String.join(".", leaf.path()).length())
                        .sum();
    }

    void add(List<WrittenChunk> columns, long start, long rows) throws IOException {
        RowGroup group = new RowGroup().setNum_rows(rows).setFile_offset(start);
        ByteSink columnIndexes = new ByteSink();
        ByteSink offsetIndexes = new ByteSink();
        long compressed = 0;
        long uncompressed = 0;
        for (WrittenChunk chunk : columns) {
            ColumnChunk column = chunk.metadata();
            if (chunk.columnIndex().length > 0) {
                column.setColumn_index_offset(columnIndexBytes + columnIndexes.size())
                        .setColumn_index_length(chunk.columnIndex().length);
                columnIndexes.write(chunk.columnIndex());
            }
            if (chunk.offsetIndex().length > 0) {
                column.setOffset_index_offset(offsetIndexBytes + offsetIndexes.size())
                        .setOffset_index_length(chunk.offsetIndex().length);
                offsetIndexes.write(chunk.offsetIndex());
            }
            group.addToColumns(column);
            compressed += column.meta_data.total_compressed_size;
            uncompressed += column.meta_data.total_uncompressed_size;
        }
        byte[] metadata =
                Thrift.serialize(
                        group.setTotal_compressed_size(compressed)
                                .setTotal_byte_size(uncompressed));
        groups.add(new Group(metadata, columnIndexes.toByteArray(), offsetIndexes.toByteArray()));
        metadataBytes += metadata.length;
        columnIndexBytes += columnIndexes.size();
        offsetIndexBytes += offsetIndexes.size();
    }

    long memorySize() {
        return metadataBytes + columnIndexBytes + offsetIndexBytes;
    }

    /**
     * Returns about how many bytes will follow the row groups, perhaps counting one that is open.
     */
    long estimatedSize(boolean openGroup) {
        return schemaBytes + memorySize() + (openGroup ? groupBytes : 0);
    }

    /**
     * Parses each row group only while it is being written, so that one at a time is on the heap.
     */
    private List<RowGroup> placedGroups(long indexStart) {
        return new AbstractList<>() {
            @Override
            public RowGroup get(int index) {
                RowGroup group = new RowGroup();
                byte[] metadata = groups.get(index).metadata;
                Thrift.parse(group, metadata, 0, metadata.length);
                for (ColumnChunk column : group.columns) {
                    if (column.isSetColumn_index_offset()) {
                        column.column_index_offset += indexStart;
                    }
                    if (column.isSetOffset_index_offset()) {
                        column.offset_index_offset += indexStart + columnIndexBytes;
                    }
                }
                return group;
            }

            @Override
            public int size() {
                return groups.size();
            }
        };
    }

    void writeTo(OutputFile out, long rows) throws IOException {
        long indexStart = out.position();
        for (Group group : groups) {
            out.write(group.columnIndexes);
        }
        for (Group group : groups) {
            out.write(group.offsetIndexes);
        }
        ColumnOrder order = ColumnOrder.TYPE_ORDER(new TypeDefinedOrder());
        FileMetaData metadata =
                new FileMetaData(1, layout.schema, rows, placedGroups(indexStart))
                        .setCreated_by(CREATED_BY)
                        .setKey_value_metadata(List.of(GREGORIAN))
                        .setColumn_orders(Collections.nCopies(layout.leaves.size(), order));
        ByteSink footer = new ByteSink();
        Util.writeFileMetaData(metadata, footer);
        if (footer.size() > CheckedFooter.MAX_FOOTER_LENGTH) {
            throw new DeltaException(
                    "Cannot write %s: its footer is over the limit of %d MB. Lower 'sink.target-file-size', or raise 'sink.buffer-size' for fewer row groups."
                            .formatted(out.location(), CheckedFooter.MAX_FOOTER_LENGTH >> 20));
        }
        out.write(MetadataChecksums.footerPrefix(footer.bytes(), 0, footer.size()));
        footer.writeLittleEndian(footer.size(), Integer.BYTES);
        footer.write(MAGIC);
        out.write(footer.bytes(), 0, footer.size());
    }
}
