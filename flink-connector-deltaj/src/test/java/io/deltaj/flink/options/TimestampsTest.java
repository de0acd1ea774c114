package io.deltaj.flink.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Instant;
import java.time.ZoneId;

class TimestampsTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "2025-02-01|2025-01-31T23:00:00Z",
                "2025-02-01 13:45|2025-02-01T12:45:00Z",
                "2025-07-01T13:45:07|2025-07-01T11:45:07Z",
                "2025-02-01 13:45:07.123456|2025-02-01T12:45:07.123456Z",
                "2025-02-01t13:45:07,5z|2025-02-01T13:45:07.500Z",
                "2025-02-01 13:45:07 -0530|2025-02-01T19:15:07Z",
                "2025-10-26 02:30:00+01:00|2025-10-26T01:30:00Z",
                "20250201134507250|2025-02-01T12:45:07.250Z",
                "' 1738417507250 '|2025-02-01T13:45:07.250Z"
            })
    void readsEveryAcceptedForm(String typed, String instant) {
        assertThat(Timestamps.parse(typed, BERLIN)).isEqualTo(Instant.parse(instant));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "01/02/2025",
                "1.2.2025",
                "20250201",
                "1738417507",
                "2025-02-30",
                "20251301134507250",
                "",
                "yesterday"
            })
    void refusesTheRestWithTheAcceptedForms(String typed) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Timestamps.parse(typed, BERLIN))
                .withMessageContainingAll("'" + typed + "'", "yyyyMMddHHmmssSSS");
    }

    @Test
    void refusesLocalTimesThatAClockChangeMakesAmbiguous() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Timestamps.parse("2025-10-26 02:30:00", BERLIN))
                .withMessageContainingAll("occurs twice", "+02:00");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Timestamps.parse("2025-03-30 02:30:00", BERLIN))
                .withMessageContaining("does not occur");
    }
}
