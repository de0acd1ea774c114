package io.deltaj.parquet.read;

import io.deltaj.common.Internal;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.OutputFile;

import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.SchemaElement;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.zip.CRC32;

/**
 * A row group that is followed by a note: bytes in which its writer summed it up. With the note, a
 * later writer can decide to copy the group to another file without decoding it. The footer holds
 * only the note's length and the checksums, so a long note costs other readers nothing.
 */
@Internal
public final class NotedGroup {
    /**
     * The key in the first chunk's metadata. Its value has eight hex digits each for the note's
     * length, the note's CRC-32 and the CRC-32 of the chunks.
     */
    private static final String KEY = "deltaj.n1";

    private static final Pattern VALUE = Pattern.compile("[0-7][0-9a-f]{23}");
    private static final int DIGITS = 8;
    private static final int BYTES_PER_READ = 8 << 20;

    final CheckedFooter.Group group;
    private final List<SchemaElement> schema;
    private final long start;
    private final long length;
    private final int noteLength;
    private final int noteChecksum;
    private final int chunksChecksum;

    private NotedGroup(CheckedFooter footer, CheckedFooter.Group group, String mark) {
        ColumnMetaData first = group.chunk(0);
        this.group = group;
        this.schema = footer.metadata().schema;
        this.start =
                first.isSetDictionary_page_offset()
                        ? first.dictionary_page_offset
                        : first.data_page_offset;
        this.length =
                group.columns().stream()
                        .mapToLong(column -> column.meta_data.total_compressed_size)
                        .sum();
        this.noteLength = HexFormat.fromHexDigits(mark, 0, DIGITS);
        this.noteChecksum = HexFormat.fromHexDigits(mark, DIGITS, 2 * DIGITS);
        this.chunksChecksum = HexFormat.fromHexDigits(mark, 2 * DIGITS, 3 * DIGITS);
    }

    static Optional<NotedGroup> of(CheckedFooter footer, CheckedFooter.Group group) {
        return group.columns().stream()
                .limit(1)
                .map(ColumnChunk::getMeta_data)
                .filter(ColumnMetaData::isSetKey_value_metadata)
                .flatMap(chunk -> chunk.key_value_metadata.stream())
                .filter(entry -> entry.key.equals(KEY) && entry.isSetValue())
                .filter(entry -> VALUE.matcher(entry.value).matches())
                .findFirst()
                .map(entry -> new NotedGroup(footer, group, entry.value));
    }

    /** Records in a group's first chunk that this note follows the last one. */
    public static void mark(ColumnMetaData firstChunk, byte[] note, CRC32 chunks) {
        HexFormat hex = HexFormat.of();
        String value =
                hex.toHexDigits(note.length)
                        + hex.toHexDigits(checksum(note))
                        + hex.toHexDigits((int) chunks.getValue());
        firstChunk.addToKey_value_metadata(new KeyValue(KEY).setValue(value));
    }

    public long rowCount() {
        return group.rowCount();
    }

    /** Returns the stored bytes of the chunks and the note. */
    public long size() {
        return length + noteLength;
    }

    /** Returns the schema of the group's file. The caller must not change it. */
    public List<SchemaElement> schema() {
        return schema;
    }

    /** Returns empty if the note is damaged, or a tool has moved the group without it. */
    public Optional<byte[]> readNote(InputFile file) throws IOException {
        if (start + size() > file.length()) {
            return Optional.empty();
        }
        byte[] note = new byte[noteLength];
        file.readFully(start + length, note, 0, noteLength);
        return Optional.of(note).filter(bytes -> checksum(bytes) == noteChecksum);
    }

    /**
     * Appends the chunks and the note to another file, and returns the chunks' metadata for that
     * place. It throws if the chunks are damaged, so that damage is not passed on.
     */
    public List<ColumnMetaData> copy(InputFile from, OutputFile to) throws IOException {
        long shift = to.position() - start;
        UnreadableFile.naming(from.location(), () -> copyBytes(from, to));
        List<ColumnMetaData> moved = new ArrayList<>();
        for (ColumnChunk original : group.columns()) {
            ColumnMetaData chunk = original.meta_data.deepCopy();
            chunk.data_page_offset += shift;
            if (chunk.isSetDictionary_page_offset()) {
                chunk.dictionary_page_offset += shift;
            }
            moved.add(chunk);
        }
        return moved;
    }

    private long copyBytes(InputFile from, OutputFile to) throws IOException {
        CRC32 chunks = new CRC32();
        byte[] buffer = new byte[(int) Math.min(size(), BYTES_PER_READ)];
        for (long done = 0; done < size(); done += buffer.length) {
            int count = (int) Math.min(buffer.length, size() - done);
            from.readFully(start + done, buffer, 0, count);
            chunks.update(buffer, 0, (int) Math.max(0, Math.min(count, length - done)));
            to.write(buffer, 0, count);
        }
        UnreadableFile.check(
                (int) chunks.getValue() == chunksChecksum, "a row group fails its checksum");
        return size();
    }

    private static int checksum(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return (int) crc.getValue();
    }
}
