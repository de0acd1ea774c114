package io.deltaj.flink.sink.upsert.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.upsert.keys.LongHashTable;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

class KeyAddressesTest {
    @TempDir Path folder;

    @Test
    void agreesWithAMapOfListsThroughGrowthAndPurges() throws IOException {
        Random random = new Random(3);
        Set<Long> dead = new HashSet<>();
        Map<Integer, List<Long>> model = new HashMap<>();
        try (KeyAddresses index = new KeyAddresses(folder, address -> !dead.contains(address))) {
            for (long address = 1; address < 200_000; address++) {
                int key = random.nextInt(10) == 0 ? 0 : random.nextInt(20_000);
                // Hashes that share their upper halves in pairs.
                long high = key / 2 * 0x9E3779B97F4A7C15L;
                List<Long> expected = model.computeIfAbsent(key, absent -> new ArrayList<>());
                index.reserve(1, model.size());
                if (random.nextInt(3) > 0) {
                    long latest = index.add(high, key, address);
                    if (!expected.isEmpty() && !dead.contains(expected.get(expected.size() - 1))) {
                        assertThat(expected).contains(latest);
                    }
                } else {
                    List<Long> former = new ArrayList<>();
                    index.replace(high, key, address, former::add);
                    former.removeIf(dead::contains);
                    expected.removeIf(dead::contains);
                    assertThat(former.stream().sorted().toList()).isEqualTo(expected);
                    expected.clear();
                }
                expected.add(address);

                dead.add(1 + random.nextLong(address));
            }
        }
    }

    @Test
    void keysThatComeAndGoDoNotMakeItGrow() throws IOException {
        long[] firstLive = {0};
        Random random = new Random(4);
        try (KeyAddresses index = new KeyAddresses(folder, address -> address >= firstLive[0])) {
            for (long address = 1; address < 300_000; address++) {
                firstLive[0] = address - 1000;
                index.reserve(1, 1000);
                index.add(random.nextLong(), 0, address);
            }
            assertThat(index.bytes()).isLessThan(100_000);
        }
    }

    @Test
    void aLargeTableLeavesTheHeapAndNoFileAndShrinksWhenCleared() throws IOException {
        try (LongHashTable table = new LongHashTable(folder)) {
            table.rebuild(300_000, value -> value);
            table.put(-1, -1, 7);
            assertThat(table.get(-1, -1)).isEqualTo(7);
            assertThat(table.heapBytes()).isZero();
            assertThat(table.bytes()).isGreaterThan(10_000_000);

            table.clear();
            assertThat(table.get(-1, -1)).isEqualTo(LongHashTable.ABSENT);
            assertThat(table.bytes()).isLessThan(10_000);
        }
        assertThat(folder).isEmptyDirectory();
    }
}
