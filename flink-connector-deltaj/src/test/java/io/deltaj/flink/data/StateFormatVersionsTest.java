package io.deltaj.flink.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import org.junit.jupiter.api.Test;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

class StateFormatVersionsTest {
    private final StateFormat<Long> counter =
            new StateFormat<>(
                    "counter",
                    DataOutput::writeLong,
                    List.of(in -> (long) in.readInt(), DataInput::readLong));

    @Test
    void writesTheLatestVersionAndReadsEachWithItsOwnReader() throws IOException {
        assertThat(counter.getVersion()).isEqualTo(2);
        assertThat(counter.deserialize(2, counter.serialize(7L))).isEqualTo(7);
        assertThat(counter.deserialize(1, new byte[] {0, 0, 0, 7})).isEqualTo(7);
    }

    @Test
    void unknownVersionIsRefused() {
        for (int version : new int[] {0, 3}) {
            assertThatIOException()
                    .isThrownBy(() -> counter.deserialize(version, new byte[8]))
                    .withMessageContainingAll("counter", "format version " + version, "1 to 2");
        }
    }
}
