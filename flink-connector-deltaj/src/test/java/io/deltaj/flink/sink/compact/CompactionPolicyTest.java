package io.deltaj.flink.sink.compact;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

class CompactionPolicyTest {
    private static final long TARGET = 128 << 20;

    private final CompactionPolicy policy = new CompactionPolicy(TARGET);
    private int files;

    @ParameterizedTest
    @ValueSource(ints = {3_000, 50_000, 1_000_000, 40_000_000})
    void smallFilesStayFewAndEachByteIsCopiedAFewTimes(int typicalSize) {
        Random random = new Random(typicalSize);
        List<AddFile> small = new ArrayList<>();
        long written = 0;
        long copied = 0;
        for (int commit = 0; commit < 20_000; commit++) {
            AddFile added = file(typicalSize / 2 + random.nextInt(typicalSize), "p");
            written += added.size();
            small.add(added);
            for (List<Bin> due = policy.plan(small); !due.isEmpty(); due = policy.plan(small)) {
                Bin bin = due.get(0);
                copied += bin.bytes();
                small.removeAll(bin.files());
                small.add(file(bin.bytes(), "p"));
                small.removeIf(file -> !policy.isCandidate(file));
                assertThat(bin.bytes()).isLessThanOrEqualTo(TARGET);
            }
            assertThat(small.size()).isLessThanOrEqualTo(35);
        }
        assertThat((double) copied / written).isBetween(0.9, 6.0);
    }

    @Test
    void partitionsAreNeverMixed() {
        List<AddFile> candidates =
                IntStream.range(0, 15)
                        .mapToObj(i -> file(100, i % 2 == 0 ? "even" : "odd"))
                        .toList();

        assertThat(policy.plan(candidates))
                .singleElement()
                .satisfies(
                        bin ->
                                assertThat(bin.files())
                                        .hasSize(8)
                                        .allMatch(f -> f.partitionValues().containsValue("even")));
    }

    @Test
    void aLargeFileIsRewrittenOnlyOnceItIsHeavyWithDeletedRows() {
        assertThat(policy.isCandidate(withDeleted(29))).isFalse();

        AddFile heavy = withDeleted(30);
        assertThat(policy.isCandidate(heavy)).isTrue();
        assertThat(policy.plan(List.of(heavy))).containsExactly(new Bin(List.of(heavy)));
    }

    private AddFile withDeleted(int percent) {
        return file(TARGET, "p")
                .withStats("{\"numRecords\":100}")
                .withDeletionVector(new DeletionVectorDescriptor("u", "id", 1, 1, percent));
    }

    private AddFile file(long size, String partition) {
        files++;
        return AddFile.of("f" + files, Map.of("p", partition), size, files);
    }
}
