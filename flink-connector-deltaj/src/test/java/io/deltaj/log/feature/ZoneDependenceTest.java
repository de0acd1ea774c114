package io.deltaj.log.feature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;
import io.deltaj.testing.Schemas;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.ZoneId;
import java.util.List;
import java.util.Map;

/** Outside UTC, a rule that depends on the time zone needs the table to name one. */
class ZoneDependenceTest {
    private static final Location TABLE = Location.parse("/t");
    private static final ZoneId OSLO = ZoneId.of("Europe/Oslo");

    @ParameterizedTest
    @CsvSource(
            delimiterString = "=>",
            quoteCharacter = '#',
            textBlock =
                    """
                    CAST(ts AS DATE)                      => true
                    year(ts)                              => true
                    hour(ts)                              => true
                    date_format(ts, 'yyyy-MM')            => true
                    date_trunc('HOUR', ts)                => true
                    concat('at ', ts)                     => true
                    ts > d                                => true
                    ts = ntz                              => true
                    ts > '2025-01-01'                     => true
                    ts > TIMESTAMP '2025-01-01 00:00:00'  => true
                    to_timestamp(s)                       => true
                    unix_timestamp(ntz)                   => true
                    current_date                          => true
                    ts > TIMESTAMP '2025-01-01 00:00:00Z' => false
                    ts <= current_timestamp()             => false
                    date_trunc('SECOND', ts)              => false
                    unix_timestamp(ts)                    => false
                    CAST(ntz AS DATE)                     => false
                    hour(ntz)                             => false
                    date_format(d, 'yyyy-MM')             => false
                    year(s)                               => false
                    """)
    void zoneIsAskedForExactlyWhereItMatters(String expression, boolean matters) {
        Metadata table =
                Metadata.of(Schemas.of("ts TIMESTAMP_LTZ(6), ntz TIMESTAMP(6), d DATE, s STRING"))
                        .withProperty("delta.constraints.c", "(" + expression + ") IS NOT NULL");

        Throwable refusal = catchThrowable(() -> check(table, OSLO));

        if (matters) {
            assertThat(refusal)
                    .hasMessageContainingAll(
                            "/t", "`c`", "SET ('deltaj.expression-time-zone' = 'Europe/Oslo')");
        } else {
            assertThat(refusal).isNull();
        }
        check(table, ZoneId.of("Etc/UTC"));
        check(table.withProperty(TableProperty.TIME_ZONE.key(), "UTC"), OSLO);
    }

    @Test
    void defaultCountsOnlyIfItIsUsed() {
        Map<String, Object> today = Map.of(FieldKeys.CURRENT_DEFAULT, "current_date()");
        Metadata table =
                Metadata.of(StructType.of(new StructField("d", PrimitiveType.DATE, true, today)));

        Constraints.checkTimeZone(TABLE, table, OSLO, List.of("D"));
        assertThatThrownBy(() -> check(table, OSLO))
                .hasMessageContaining("the default of column d");
    }

    private static void check(Metadata table, ZoneId session) {
        Constraints.checkTimeZone(TABLE, table, session, List.of());
    }
}
