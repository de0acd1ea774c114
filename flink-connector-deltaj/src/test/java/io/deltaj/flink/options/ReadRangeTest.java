package io.deltaj.flink.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.deltaj.flink.options.ReadRange.AsOfTime;
import io.deltaj.flink.options.ReadRange.AsOfVersion;
import io.deltaj.flink.options.ReadRange.AtOffset;
import io.deltaj.flink.options.ReadRange.AtTime;
import io.deltaj.flink.options.ReadRange.AtVersion;
import io.deltaj.flink.options.ReadRange.Incremental;
import io.deltaj.flink.options.ReadRange.Latest;
import io.deltaj.flink.options.ReadRange.LogEdge;
import io.deltaj.flink.options.ReadRange.ReadOptimized;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;

class ReadRangeTest {

    private static final Instant LOCAL_MIDNIGHT = Instant.parse("2025-01-31T22:00:00Z");

    /** Parses options such as {@code version=1;changes=feed}, for a table that does not exist. */
    private static ReadRange parse(String text) {
        Map<String, String> options = new HashMap<>();
        for (String option : text.split(";")) {
            String[] pair = option.split("=");
            options.put("scan." + pair[0], pair[1]);
        }
        return ReadRange.of(
                TableOptions.of(TableRef.at("/data/calls"), options), ZoneOffset.ofHours(2));
    }

    @Test
    void optionsAtTheirDefaultAskForTheLatestRows() {
        assertThat(parse("changes=append;read-optimized=false")).isEqualTo(new Latest());
    }

    @Test
    void oneOptionNamesASnapshot() {
        assertThat(parse("version=3;changes=append")).isEqualTo(new AsOfVersion(3));
        assertThat(parse("timestamp=2025-02-01")).isEqualTo(new AsOfTime(LOCAL_MIDNIGHT));
        assertThat(parse("read-optimized=true")).isEqualTo(new ReadOptimized());
    }

    @Test
    void boundsChangesAndConsumersMakeAReadIncremental() {
        assertThat(parse("start-version=2;end-timestamp=2025-02-01"))
                .isEqualTo(new Incremental(new AtVersion(2), new AtTime(LOCAL_MIDNIGHT)));
        assertThat(parse("start-version= Earliest;end-version=4"))
                .isEqualTo(new Incremental(LogEdge.EARLIEST_COMMIT, new AtVersion(4)));
        assertThat(parse("start-version=latest"))
                .isEqualTo(new Incremental(LogEdge.NEXT_COMMIT, null));
        assertThat(parse("start-offset={}")).isEqualTo(new Incremental(new AtOffset("{}"), null));
        assertThat(parse("changes=feed")).isEqualTo(new Incremental(null, null));
        assertThat(parse("consumer-id=a")).isEqualTo(new Incremental(null, null));
    }

    @ParameterizedTest
    @CsvSource({
        "version=1;read-optimized=true, both say which snapshot",
        "start-version=1;start-offset={}, both say where to start",
        "timestamp=2025-02-01;consumer-id=a, scan.consumer-id' is for reading commits",
        "start-version=-1, Give a version of 0 or more",
        "end-timestamp=soon, scan.end-timestamp' is not valid"
    })
    void malformedOrContradictoryOptionsAreRefused(String options, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> parse(options))
                .withMessageContainingAll("/data/calls", message);
    }
}
