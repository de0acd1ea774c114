package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;
import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.MetadataChecksums;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * A footer that has been checked for consistency. Only files that deltaj wrote have a footer
 * checksum. In other files, these checks keep a damaged name or count from reading as nulls or as
 * fewer rows.
 *
 * @param groups the row groups that have rows
 * @param tail the file's last bytes, which for a small file are all of it
 */
@Internal
public record CheckedFooter(
        FileMetaData metadata,
        List<StoredField> fields,
        List<Group> groups,
        byte[] tail,
        long tailStart) {
    /** The longest footer that is read or written, in bytes. */
    public static final int MAX_FOOTER_LENGTH = 256 << 20;

    private static final int MAGIC_LENGTH = 4;
    private static final int TRAILER_LENGTH = Integer.BYTES + MAGIC_LENGTH;
    private static final int TAIL_GUESS = 64 << 10;

    /** A row group. Its chunks lie inside the file. */
    public record Group(long firstRow, long rowCount, long midpoint, List<ColumnChunk> columns) {
        public ColumnMetaData chunk(int column) {
            return columns.get(column).meta_data;
        }
    }

    public static CheckedFooter read(InputFile file) throws IOException {
        long length = file.length();
        UnreadableFile.check(
                length >= MAGIC_LENGTH + TRAILER_LENGTH, "it is too short for Parquet");
        byte[] tail = new byte[(int) Math.min(length, TAIL_GUESS)];
        file.readFully(length - tail.length, tail, 0, tail.length);
        String magic =
                new String(
                        tail,
                        tail.length - MAGIC_LENGTH,
                        MAGIC_LENGTH,
                        StandardCharsets.ISO_8859_1);
        if (magic.equals("PARE")) {
            throw encrypted();
        }
        UnreadableFile.check(magic.equals("PAR1"), "it does not end as Parquet files do");
        int footerLength = LittleEndian.getInt(tail, tail.length - TRAILER_LENGTH);
        long footerStart = length - TRAILER_LENGTH - footerLength;
        UnreadableFile.check(
                footerLength > 0 && footerStart >= MAGIC_LENGTH,
                "the footer's length is impossible");
        if (footerLength > MAX_FOOTER_LENGTH) {
            throw UnreadableFile.refused(
                    "its footer is over the limit of %d MB. Rewrite it as several files, or restore it from a backup if it is damaged."
                            .formatted(MAX_FOOTER_LENGTH >> 20));
        }
        FileMetaData metadata;
        long tailStart = length - tail.length;
        int prefix = (int) Math.min(footerStart, MetadataChecksums.FOOTER_PREFIX_LENGTH);
        if (footerStart - prefix >= tailStart) {
            metadata = parse(tail, (int) (footerStart - tailStart), footerLength);
        } else {
            byte[] footer = new byte[prefix + footerLength];
            file.readFully(footerStart - prefix, footer, 0, footer.length);
            metadata = parse(footer, prefix, footerLength);
        }
        SchemaParser schema = new SchemaParser(metadata.schema);
        return new CheckedFooter(
                metadata,
                schema.fields,
                groups(metadata, schema.leaves, footerStart),
                tail,
                tailStart);
    }

    private static FileMetaData parse(byte[] bytes, int start, int length) {
        UnreadableFile.check(
                MetadataChecksums.isFooterIntact(bytes, start, length),
                "the footer fails its checksum");
        FileMetaData metadata = new FileMetaData();
        Thrift.parse(metadata, bytes, start, length);
        return metadata;
    }

    private static List<Group> groups(
            FileMetaData metadata, List<StoredField.Leaf> leaves, long dataEnd) {
        List<Group> groups = new ArrayList<>();
        long rows = 0;
        for (RowGroup group : metadata.row_groups) {
            UnreadableFile.check(group.num_rows >= 0, "a row count is negative");
            if (group.num_rows > 0) {
                groups.add(group(group, rows, leaves, dataEnd));
                rows = Math.addExact(rows, group.num_rows);
            }
        }
        // Some writers leave the file's own count at zero.
        UnreadableFile.check(
                rows == metadata.num_rows || metadata.num_rows == 0,
                "the row groups do not add up to the row count");
        return groups;
    }

    private static Group group(
            RowGroup group, long firstRow, List<StoredField.Leaf> leaves, long dataEnd) {
        UnreadableFile.check(
                group.columns.size() == leaves.size(),
                "a row group has the wrong number of columns");
        long start = dataEnd;
        long end = 0;
        for (StoredField.Leaf leaf : leaves) {
            ColumnChunk column = group.columns.get(leaf.column());
            if (column.isSetCrypto_metadata()) {
                throw encrypted();
            }
            ColumnMetaData chunk = column.meta_data;
            UnreadableFile.check(
                    chunk != null
                            && chunk.type == leaf.element().type
                            && chunk.path_in_schema.equals(leaf.path()),
                    "a column differs from the schema");
            long size = chunk.total_compressed_size;
            UnreadableFile.check(
                    startOf(chunk) >= MAGIC_LENGTH && size > 0 && size <= dataEnd - startOf(chunk),
                    "a column lies outside the file");
            start = Math.min(start, startOf(chunk));
            end = Math.max(end, startOf(chunk) + size);
        }
        return new Group(firstRow, group.num_rows, (start + end) / 2, group.columns);
    }

    /** Some writers set the dictionary's offset to zero when there is none. */
    static long startOf(ColumnMetaData chunk) {
        long dictionary = chunk.dictionary_page_offset;
        return dictionary > 0
                ? Math.min(dictionary, chunk.data_page_offset)
                : chunk.data_page_offset;
    }

    private static UnreadableFile encrypted() {
        return UnreadableFile.refused(
                "it is encrypted. Rewrite the table without Parquet encryption.");
    }

    /** Returns a key-value entry of the footer; the empty string for one without a value. */
    public @Nullable String property(String key) {
        if (metadata.isSetKey_value_metadata()) {
            for (KeyValue entry : metadata.key_value_metadata) {
                if (entry.key.equals(key)) {
                    return entry.isSetValue() ? entry.value : "";
                }
            }
        }
        return null;
    }
}
