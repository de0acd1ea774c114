package io.deltaj.parquet;

import static io.deltaj.parquet.OurFiles.lines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;

import io.deltaj.common.DeltaException;
import io.deltaj.log.schema.StructType;
import io.deltaj.parquet.bytes.LittleEndian;
import io.deltaj.parquet.read.ReadOptions;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;

import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.EOFException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CorruptionTest {
    private static final int DAMAGES = 250;
    private static final long MAX_ALLOCATION = 32 << 20;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    @TempDir Path folder;

    private record Damaged(byte[] bytes) implements InputFile {
        @Override
        public Location location() {
            return Location.parse("/tables/t/damaged.parquet");
        }

        @Override
        public long length() {
            return bytes.length;
        }

        @Override
        public void readFully(long position, byte[] buffer, int offset, int length)
                throws IOException {
            if (position + length > bytes.length) {
                throw new EOFException();
            }
            System.arraycopy(bytes, (int) position, buffer, offset, length);
        }

        @Override
        public void close() {}
    }

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("deltaj.parquet.seeds", 10));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aDamagedFileOfOursFailsByNameOrKeepsEveryRow(int seed) throws IOException {
        RandomData data = new RandomData(seed);
        StructType schema = data.schema(2);
        List<Object> rows = data.rows(schema, 40);
        OurFiles.write(folder.resolve("file"), schema, rows, Compression.values()[seed % 5], 25);
        byte[] sound = Files.readAllBytes(folder.resolve("file"));
        int footerStart = sound.length - 8 - LittleEndian.getInt(sound, sound.length - 8);
        List<String> expected = lines(rows);

        Random random = new Random(seed);
        int refusals = 0;
        for (int i = 0; i < DAMAGES; i++) {
            byte[] damaged = damage(sound, random);
            List<Object> read = readOrRefuse(damaged, schema);
            if (read == null) {
                refusals++;
            } else if (Arrays.mismatch(sound, damaged) < footerStart - 8) {
                assertThat(lines(read)).isEqualTo(expected);
            } else {
                // The footer has no checksum: it can come to describe the same pages differently.
                assertThat(read).hasSameSizeAs(rows);
            }
        }
        assertThat(refusals).isGreaterThan(DAMAGES / 3);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void damageThatNoChecksumCatchesNeverCrashesTheDecoders(int seed) throws IOException {
        RandomData data = new RandomData(seed + 100);
        StructType schema = data.schema(2);
        OurFiles.write(folder.resolve("ours"), schema, data.rows(schema, 60));
        CompressionCodecName codec =
                seed % 5 < 3
                        ? CompressionCodecName.UNCOMPRESSED
                        : seed % 5 == 3 ? CompressionCodecName.SNAPPY : CompressionCodecName.ZSTD;
        Path file =
                ParquetJava.write(
                        folder.resolve("theirs"),
                        ParquetJava.read(folder.resolve("ours"), FilterCompat.NOOP),
                        settings ->
                                settings.withPageWriteChecksumEnabled(false)
                                        .withWriterVersion(WriterVersion.values()[seed % 2])
                                        .withDictionaryEncoding(seed % 3 == 0)
                                        .withCompressionCodec(codec));
        byte[] sound = Files.readAllBytes(file);

        Random random = new Random(seed);
        for (int i = 0; i < DAMAGES; i++) {
            List<Object> read = readOrRefuse(damage(sound, random), schema);
            assertThat(read == null || read.size() == 60).isTrue();
        }
    }

    @Test
    void aFileCutAnywhereFailsByName() throws IOException {
        RandomData data = new RandomData(1);
        StructType schema = data.schema(1);
        OurFiles.write(folder.resolve("file"), schema, data.rows(schema, 10));
        byte[] sound = Files.readAllBytes(folder.resolve("file"));

        for (int length = 0; length < sound.length; length++) {
            Damaged cut = new Damaged(Arrays.copyOf(sound, length));
            assertThatThrownBy(() -> OurFiles.read(cut, schema, ReadOptions.DEFAULT))
                    .isInstanceOf(DeltaException.class)
                    .hasMessageContainingAll("/tables/t/damaged.parquet", "truncated");
        }
    }

    /** Flips a bit, replaces a byte, or plants a huge variable-length number. */
    private static byte[] damage(byte[] sound, Random random) {
        byte[] bytes = sound.clone();
        int at = random.nextInt(bytes.length - 5);
        switch (random.nextInt(3)) {
            case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
            case 1 -> bytes[at] += (byte) (1 + random.nextInt(255));
            default ->
                    System.arraycopy(
                            new byte[] {-2, -1, -1, -1, (byte) random.nextInt(8)}, 0, bytes, at, 5);
        }
        return bytes;
    }

    private static List<Object> readOrRefuse(byte[] bytes, StructType schema) throws IOException {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        List<Object> rows = null;
        try {
            ReadOptions options =
                    ReadOptions.DEFAULT.withRowGroupFilter(
                            group -> {
                                schema.names().forEach(name -> group.column(List.of(name)));
                                return true;
                            });
            rows = OurFiles.read(new Damaged(bytes), schema, options);
        } catch (DeltaException e) {
            assertThat(e).hasMessageContaining("/tables/t/damaged.parquet");
        }
        assertThat(THREADS.getCurrentThreadAllocatedBytes() - before).isLessThan(MAX_ALLOCATION);
        return rows;
    }
}
