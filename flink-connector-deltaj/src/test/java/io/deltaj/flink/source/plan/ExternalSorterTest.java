package io.deltaj.flink.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.DataInput;
import java.io.DataOutput;
import java.util.Comparator;
import java.util.List;
import java.util.Random;

class ExternalSorterTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 7, 8, 14, 15, 200})
    void runsOnDiskAndInMemoryMergeIntoOneOrder(int count) {
        List<Integer> items = new Random(count).ints(count, 0, 50).boxed().toList();
        ExternalSorter<Integer> sorter =
                new ExternalSorter<Integer>(
                        Comparator.naturalOrder(), DataOutput::writeInt, DataInput::readInt, 7);
        items.forEach(sorter::add);
        assertThat(sorter.sorted().toList()).isEqualTo(items.stream().sorted().toList());
    }
}
