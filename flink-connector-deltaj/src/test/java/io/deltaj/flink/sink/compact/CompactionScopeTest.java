package io.deltaj.flink.sink.compact;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.RangeTag;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.log.action.AddFile;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/** Runs the scopes on a list of files that exist only as entries. */
class CompactionScopeTest {
    private static final long MB = 1 << 20;
    private static final int TIER = CompactionPolicy.FAN_IN - 1;

    private final CompactionPolicy policy = new CompactionPolicy(128 * MB);
    private final Random random = new Random(1);
    private final List<AddFile> files = new ArrayList<>();
    private final Set<CompactionScope> worked = new HashSet<>();
    private int made;
    private long nanos;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 7})
    void everyFileHasOneOwner(int writers) {
        List<WriterShare> job = job(writers);
        for (int i = 0; i < 300; i++) {
            long size = 1L << random.nextInt(28);
            AddFile file = add(size, i % 5 == 0 ? HashRange.ALL : point().hull(point()));
            assertThat(job).filteredOn(writer -> writer.owns(file)).hasSize(1);
        }
    }

    @Test
    void writersKeepTheirRangesBesideUntaggedFilesAndThoseOfAnotherParallelism() {
        for (int i = 0; i < 20; i++) {
            add(20_000, HashRange.ALL);
            add(20_000, HashRange.ofWriter(i % 2, 2));
        }
        List<WriterShare> job = job(4);
        for (int commit = 0; commit < 300; commit++) {
            for (int writer = 0; writer < 4; writer++) {
                add(20_000, HashRange.ofWriter(writer, 4));
            }
            commit(job);
            assertThat(files).hasSizeLessThanOrEqualTo(4 * 3 * TIER + 3);
        }

        assertThat(bytesIn(HashRange.ALL)).isEqualTo(20 * 20_000);
        assertThat(bytesIn(HashRange.ofWriter(1, 2))).isEqualTo(10 * 20_000);
        assertThat(bytesIn(HashRange.ofWriter(3, 4))).isEqualTo(300 * 20_000);
        assertThat(worked).hasSize(4);
    }

    @Test
    void filesStayFewThroughRescaling() {
        for (int run = 0; run < 30; run++) {
            int writers = 2 + random.nextInt(6);
            List<WriterShare> job = job(writers);
            for (int commit = 0; commit < 20; commit++) {
                IntStream.range(0, writers).forEach(i -> add(100, HashRange.ofWriter(i, writers)));
                commit(job);
                assertThat(files).hasSizeLessThanOrEqualTo((2 * writers + 1) * 2 * TIER);
            }
        }
    }

    @Test
    void withoutAShuffleWideFilesAreMergedBySeveralWriters() {
        List<WriterShare> job = job(8);
        for (int commit = 0; commit < 300; commit++) {
            for (int writer = 0; writer < 8; writer++) {
                add(20_000, new HashRange(writer, HashRange.ALL.last() - 1));
            }
            commit(job);
            assertThat(files).hasSizeLessThanOrEqualTo(5 * TIER);
        }
        // One for each tier that has filled.
        assertThat(worked).hasSize(3);
    }

    @Test
    void theOnlyWriterWithRowsStandsInForTheOthers() {
        List<WriterShare> active = job(4).subList(1, 2);
        for (int commit = 0; commit < 1000; commit++) {
            add(10, point());
            add(10, HashRange.ALL);
            commit(active);
            assertThat(files).hasSizeLessThan(5 * 2 * CompactionPolicy.FAN_IN);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 10_000_000})
    void theOwnerAndThenEachNextWriterGetsItsChanceAtAnyCommitInterval(long millis) {
        List<WriterShare> job = job(4);
        IntStream.range(0, 8).forEach(i -> add(100, HashRange.ofWriter(2, 4)));
        List<Integer> order = new ArrayList<>();
        for (int commit = 0; order.size() < 4 && commit < 10_000; commit++) {
            int before = order.size();
            for (int i = 0; i < 4; i++) {
                job.get(i).flushed();
                if (!job.get(i).plan(files).isEmpty() && !order.contains(i)) {
                    order.add(i);
                    assertThat(nanos)
                            .isGreaterThanOrEqualTo(before * WriterShare.PATIENCE.toNanos());
                }
            }
            assertThat(order.size() - before).isLessThan(2);
            nanos += Duration.ofMillis(millis).toNanos();
        }
        assertThat(order).containsExactly(2, 3, 0, 1);
    }

    @Test
    void aCommitterMergesTheFilesOfBatchJobsRangeByRange() {
        for (int run = 1; run <= 8; run++) {
            IntStream.range(0, 16).forEach(i -> add(MB, HashRange.ofWriter(i, 16)));
            add(MB, HashRange.ALL);
            compact(new WholeTable(policy));
            assertThat(files).hasSize(run < 8 ? 17 * run : 17);
        }
        assertThat(bytesIn(HashRange.ofWriter(5, 16))).isEqualTo(8 * MB);
    }

    @ParameterizedTest
    @ValueSource(longs = {500, MB})
    void aCommitterMergesOneRowFilesWhateverTheirRanges(long size) {
        for (int insert = 0; insert < 300; insert++) {
            add(size, point());
            compact(new WholeTable(policy));
            assertThat(files).filteredOn(policy::isCandidate).hasSizeLessThanOrEqualTo(3 * TIER);
        }
    }

    private List<WriterShare> job(int writers) {
        return IntStream.range(0, writers)
                .mapToObj(index -> new WriterShare(policy, index, writers, () -> nanos))
                .toList();
    }

    private void commit(List<WriterShare> writers) {
        nanos += Duration.ofSeconds(1).toNanos();
        writers.forEach(WriterShare::flushed);
        for (int size = -1; size != files.size(); ) {
            size = files.size();
            writers.forEach(this::compact);
        }
    }

    private void compact(CompactionScope scope) {
        while (true) {
            List<Bin> due = scope.plan(files.stream().filter(policy::isCandidate).toList());
            if (due.isEmpty()) {
                return;
            }
            worked.add(scope);
            Bin bin = due.get(0);
            files.removeAll(bin.files());
            files.add(RangeTag.inherit(untagged(bin.bytes()), bin.files()));
        }
    }

    private long bytesIn(HashRange range) {
        return files.stream()
                .filter(file -> RangeTag.anyRangeOf(file).equals(range))
                .mapToLong(AddFile::size)
                .sum();
    }

    private HashRange point() {
        long hash = Integer.toUnsignedLong(random.nextInt());
        return new HashRange(hash, hash);
    }

    private AddFile add(long size, HashRange range) {
        AddFile file = untagged(size);
        if (!range.equals(HashRange.ALL)) {
            String tag = "%x-%x [\"id\"]".formatted(range.first(), range.last());
            file = file.withTags(Map.of("deltaj.keyRange.v1", tag));
        }
        files.add(file);
        return file;
    }

    private AddFile untagged(long size) {
        made++;
        return AddFile.of("f" + made, Map.of(), size, made);
    }
}
