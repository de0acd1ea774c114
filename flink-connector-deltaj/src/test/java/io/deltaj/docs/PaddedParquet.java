package io.deltaj.docs;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;

import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.apache.parquet.format.Util;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;

/** Writes a Parquet file of one value, whose footer or page header has a given length. */
final class PaddedParquet {
    static final Field COLUMN = Field.required("c", FieldType.Simple.INT32);
    static final int VALUE = 7;

    private static final byte[] MAGIC = "PAR1".getBytes(US_ASCII);

    private PaddedParquet() {}

    /** The footer's padding is a hole in the file, and takes no space. */
    static Path withFooter(Path folder, int length) throws IOException {
        return write(folder, pageHeader(0), length);
    }

    static Path withPageHeader(Path folder, int length) throws IOException {
        int overhead = pageHeader(length).length - length;
        return write(folder, pageHeader(length - overhead), 1000);
    }

    private static byte[] pageHeader(int padding) throws IOException {
        DataPageHeader page =
                new DataPageHeader(1, Encoding.PLAIN, Encoding.RLE, Encoding.RLE)
                        .setStatistics(new Statistics().setMax_value(new byte[padding]));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Util.writePageHeader(
                new PageHeader(PageType.DATA_PAGE, Integer.BYTES, Integer.BYTES)
                        .setData_page_header(page),
                bytes);
        return bytes.toByteArray();
    }

    private static Path write(Path folder, byte[] header, int footerLength) throws IOException {
        long size = header.length + Integer.BYTES;
        ColumnMetaData chunk =
                new ColumnMetaData(
                        Type.INT32,
                        List.of(Encoding.PLAIN),
                        List.of(COLUMN.name()),
                        CompressionCodec.UNCOMPRESSED,
                        1,
                        size,
                        size,
                        MAGIC.length);
        List<SchemaElement> schema =
                List.of(
                        new SchemaElement("root").setNum_children(1),
                        new SchemaElement(COLUMN.name())
                                .setType(Type.INT32)
                                .setRepetition_type(FieldRepetitionType.REQUIRED));
        RowGroup group = new RowGroup(List.of(new ColumnChunk(0).setMeta_data(chunk)), size, 1);
        ByteArrayOutputStream footer = new ByteArrayOutputStream();
        Util.writeFileMetaData(new FileMetaData(1, schema, 1, List.of(group)), footer);

        Path path = folder.resolve("file");
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.write(MAGIC);
            file.write(header);
            file.writeInt(Integer.reverseBytes(VALUE));
            file.write(footer.toByteArray());
            file.seek(MAGIC.length + size + footerLength);
            file.writeInt(Integer.reverseBytes(footerLength));
            file.write(MAGIC);
        }
        return path;
    }
}
