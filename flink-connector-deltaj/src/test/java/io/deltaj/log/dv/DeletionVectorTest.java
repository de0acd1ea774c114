package io.deltaj.log.dv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.kernel.internal.deletionvectors.DeletionVectorStoredBitmap;
import io.delta.kernel.internal.deletionvectors.RoaringBitmapArray;
import io.deltaj.common.DeltaException;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;

class DeletionVectorTest {
    private final Storage storage = Storage.of(Map.of());
    @TempDir Path folder;

    @Test
    void behavesLikeASortedSetAndIsReadByKernel() throws IOException {
        Random random = new Random(7);
        for (int round = 0; round < 12; round++) {
            TreeSet<Long> expected = randomRows(random);
            TreeSet<Long> others = randomRows(random);
            DeletionVector vector = vector(expected);
            if (round % 2 == 0) {
                expected.addAll(others);
                vector.addAll(vector(others));
            } else {
                expected.removeAll(others);
                vector.removeAll(vector(others));
            }

            DeletionVector read = DeletionVector.fromBytes(vector.toBytes());
            List<Long> rows = new ArrayList<>();
            read.forEach(rows::add);
            assertThat(rows).isEqualTo(List.copyOf(expected));
            assertThat(read.containsAll(vector(others))).isEqualTo(expected.containsAll(others));
            RoaringBitmapArray kernel = readByKernel(vector);
            assertThat(kernel.toArray().length).isEqualTo(expected.size());
            assertThat(expected).allMatch(kernel::contains);
            for (long probe : List.of(0L, others.first(), others.last() + 1, 1L << 32, 1L << 40)) {
                assertThat(read.contains(probe)).isEqualTo(expected.contains(probe));
                assertThat(read.next(probe))
                        .isEqualTo(Objects.requireNonNullElse(expected.ceiling(probe), -1L));
            }
        }
    }

    @Test
    void manyVectorsShareOneFile() throws IOException {
        List<DeletionVectorDescriptor> written =
                write(DeletionVector.of(3, 4), DeletionVector.of(9));

        assertThat(folder.toFile().list()).hasSize(1);
        assertThat(read(written.get(0))).isEqualTo(DeletionVector.of(3, 4));
        assertThat(read(written.get(1))).isEqualTo(DeletionVector.of(9));
    }

    @Test
    void unfinishedWriterLeavesNoFile() throws IOException {
        try (DeletionVectorWriter writer = new DeletionVectorWriter(storage, root())) {
            writer.write(DeletionVector.of(1));
        }

        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void vectorsAreFoundInlineByAbsolutePathAndUnderAPrefix() throws IOException {
        DeletionVector rows = DeletionVector.of(3, 4, 7);
        int size = rows.toBytes().length;
        String uri = file(write(rows).get(0)).toUri().toString();

        assertThat(read(new DeletionVectorDescriptor("p", uri, 1, size, 3))).isEqualTo(rows);
        assertThat(read(DeletionVectorReader.inline(rows))).isEqualTo(rows);
        assertThat(file(new DeletionVectorDescriptor("u", "ab^-aqEH.-t@S}K{vb[*k^", 4, 40, 6)))
                .isEqualTo(
                        folder.resolve(
                                "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"));
    }

    @Test
    void damagedOrMissingFileIsAnErrorThatNamesIt() throws IOException {
        DeletionVectorDescriptor descriptor = write(DeletionVector.of(3, 70_000)).get(0);
        Path file = file(descriptor);
        byte[] good = Files.readAllBytes(file);

        for (int i = 1; i < good.length; i++) {
            byte[] flipped = good.clone();
            flipped[i] ^= 0x10;
            Files.write(file, flipped);
            assertUnreadable(descriptor, "checksum");
            Files.write(file, Arrays.copyOf(good, i));
            assertUnreadable(descriptor, "ends early");
        }
        assertUnreadable(
                new DeletionVectorDescriptor("u", descriptor.pathOrInlineDv(), 1, 2_000_000_000, 2),
                "ends early");
        Files.delete(file);
        assertUnreadable(descriptor, "vacuumed");
    }

    @Test
    void damagedInlineVectorIsRefusedOrHasTheStatedSize() {
        Random random = new Random(11);
        DeletionVector rows = vector(randomRows(random));
        byte[] good = rows.toBytes();
        int refused = 0;
        for (int round = 0; round < 300; round++) {
            byte[] bytes = good.clone();
            bytes[random.nextInt(Math.min(64, bytes.length))] = (byte) random.nextInt();
            DeletionVectorDescriptor descriptor =
                    new DeletionVectorDescriptor(
                            "i", Z85.encode(bytes), null, bytes.length, rows.cardinality());
            try {
                assertThat(read(descriptor).cardinality()).isEqualTo(rows.cardinality());
            } catch (DeltaException e) {
                refused++;
            }
        }
        assertThat(refused).isPositive();
    }

    private static RoaringBitmapArray readByKernel(DeletionVector vector) throws IOException {
        DeletionVectorDescriptor ours = DeletionVectorReader.inline(vector);
        var theirs =
                new io.delta.kernel.internal.actions.DeletionVectorDescriptor(
                        "i",
                        ours.pathOrInlineDv(),
                        Optional.empty(),
                        ours.sizeInBytes(),
                        ours.cardinality());
        return new DeletionVectorStoredBitmap(theirs, Optional.empty()).load(null);
    }

    /** Mixes scattered rows, a dense block and a long run, on both sides of 2^31 and 2^32. */
    private static TreeSet<Long> randomRows(Random random) {
        TreeSet<Long> rows = new TreeSet<>();
        long run = (1L << (30 + random.nextInt(3))) - random.nextInt(500);
        for (int i = 0; i < 5000; i++) {
            rows.add((long) random.nextInt(30_000));
            rows.add(run + i);
            rows.add((long) (i % 20) * 600_000_007);
        }
        return rows;
    }

    private static DeletionVector vector(TreeSet<Long> rows) {
        return DeletionVector.of(rows.stream().mapToLong(row -> row).toArray());
    }

    private void assertUnreadable(DeletionVectorDescriptor descriptor, String cause) {
        assertThatThrownBy(() -> read(descriptor))
                .isInstanceOf(DeltaException.class)
                .hasMessageContainingAll(file(descriptor).toString(), cause);
    }

    private List<DeletionVectorDescriptor> write(DeletionVector... vectors) throws IOException {
        List<DeletionVectorDescriptor> descriptors = new ArrayList<>();
        try (DeletionVectorWriter writer = new DeletionVectorWriter(storage, root())) {
            for (DeletionVector vector : vectors) {
                descriptors.add(writer.write(vector));
            }
            writer.finish();
        }
        return descriptors;
    }

    private DeletionVector read(DeletionVectorDescriptor descriptor) {
        return DeletionVectorReader.read(storage, root(), descriptor);
    }

    private Path file(DeletionVectorDescriptor descriptor) {
        return Path.of(DeletionVectorReader.location(root(), descriptor).orElseThrow().path());
    }

    private Location root() {
        return Location.of(folder);
    }

    @Test
    void rangesAndSetOperationsAgreeWithASortedSet() {
        Random random = new Random(5);
        for (int round = 0; round < 200; round++) {
            TreeSet<Long> rows = new TreeSet<>();
            TreeSet<Long> others = new TreeSet<>();
            DeletionVector vector = someRanges(random, rows);
            DeletionVector other = someRanges(random, others);
            for (int probe = 0; probe < 20; probe++) {
                long row = nearAnEdge(random);
                long end = row + 1 + random.nextInt(50);
                assertThat(vector.previous(row))
                        .isEqualTo(Objects.requireNonNullElse(rows.floor(row), -1L));
                assertThat(vector.containsRange(row, end))
                        .isEqualTo(rows.subSet(row, end).size() == end - row);
            }
            DeletionVector part = new DeletionVector();
            rows.stream().limit(random.nextInt(rows.size() + 5)).forEach(part::add);
            assertThat(vector.containsAll(part)).isTrue();
            assertThat(vector.containsAll(other)).isEqualTo(rows.containsAll(others));
            assertThat(listed(vector)).isEqualTo(List.copyOf(rows));
        }
    }

    private static DeletionVector someRanges(Random random, TreeSet<Long> model) {
        DeletionVector vector = new DeletionVector();
        for (int ranges = random.nextInt(6); ranges > 0; ranges--) {
            long from = nearAnEdge(random);
            long to = from + random.nextInt(200);
            vector.addRange(from, to);
            LongStream.range(from, to).forEach(model::add);
        }
        return vector;
    }

    private static long nearAnEdge(Random random) {
        long[] edges = {150, 1 << 16, 1L << 31, 1L << 32, 3L << 32};
        return edges[random.nextInt(edges.length)] - 150 + random.nextInt(300);
    }

    private static List<Long> listed(DeletionVector vector) {
        List<Long> rows = new ArrayList<>();
        vector.forEach(rows::add);
        return rows;
    }
}
