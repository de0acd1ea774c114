package io.deltaj.log.partition;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.junit.jupiter.api.Test;

import java.time.ZoneId;
import java.util.List;
import java.util.Map;

class PartitionTest {
    private static final ZoneId OSLO = ZoneId.of("Europe/Oslo");
    private static final Metadata TABLE =
            Metadata.of(
                    StructType.of()
                            .add("id", PrimitiveType.LONG)
                            .add("price", new DecimalType(5, 2))
                            .add("ts", PrimitiveType.TIMESTAMP),
                    List.of("ts", "price"),
                    Map.of());

    private static Partition partition(String ts, String price) {
        return Partition.ofFile(TABLE, Map.of("ts", ts, "price", price));
    }

    @Test
    void spellingsOfOneValueAreOnePartition() {
        assertThat(partition("2025-01-31 08:30:00", "1.5"))
                .isEqualTo(partition("2025-01-31T09:30:00+01:00", "1.50"))
                .isNotEqualTo(partition("2025-01-31 08:30:00", "1.51"));
    }

    @Test
    void anEmptyValueAndAMissingOneAreNull() {
        assertThat(partition("", "2"))
                .isEqualTo(Partition.ofFile(TABLE, Map.of("PRICE", "2")))
                .hasToString("(ts = NULL, price = '2.00')");
    }

    @Test
    void aSpecContainsTheFilesWithItsValuesWhateverTheirOtherColumns() {
        Partition spec = Partition.ofSpec(TABLE, Map.of("TS", "2025-01-31 09:30:00"), OSLO);
        Map<String, String> withoutOffset = Map.of("ts", "2025-01-31 09:30:00", "price", "1");

        assertThat(spec.contains(TABLE, Map.of("ts", "2025-01-31T08:30:00Z", "price", "7")))
                .isTrue();
        assertThat(spec.contains(TABLE, withoutOffset)).isFalse();
        assertThat(spec.contains(TableZone.seenFrom(OSLO, TABLE), withoutOffset)).isTrue();
    }
}
