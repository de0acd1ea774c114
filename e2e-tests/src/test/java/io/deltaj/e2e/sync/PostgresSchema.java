package io.deltaj.e2e.sync;

import static io.deltaj.e2e.sync.PostgresType.AMOUNT;
import static io.deltaj.e2e.sync.PostgresType.BIGINT;
import static io.deltaj.e2e.sync.PostgresType.BOOLEAN;
import static io.deltaj.e2e.sync.PostgresType.DOUBLE;
import static io.deltaj.e2e.sync.PostgresType.LARGE;
import static io.deltaj.e2e.sync.PostgresType.LARGE_TEXT;
import static io.deltaj.e2e.sync.PostgresType.SCALARS;
import static io.deltaj.e2e.sync.PostgresType.TEXT;
import static io.deltaj.e2e.sync.PostgresType.WIDE_AMOUNT;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The source's schemas. Each has a connector that writes its events in another way. */
enum PostgresSchema {
    /** Its keys have their schema too, as by Kafka Connect's default. */
    SHOP(SCALARS, LARGE, Map.of("key.converter.schemas.enable", "true")),
    /** A table's events lose their order, except for those of one key. */
    SPREAD(SCALARS, List.of(LARGE_TEXT), Map.of("topic.creation.default.partitions", "3")),
    BARE(
            List.of(BIGINT, DOUBLE, BOOLEAN, TEXT, AMOUNT.mirroredAs("string", "%s::text")),
            List.of(LARGE_TEXT),
            Map.of(
                    "value.converter.schemas.enable", "false",
                    "decimal.handling.mode", "string")),
    DECIMAL_STRINGS(
            List.of(
                    AMOUNT.mirroredAs("string", "%s::text"),
                    WIDE_AMOUNT.mirroredAs("string", "%s::text")),
            List.of(),
            Map.of("decimal.handling.mode", "string")),
    DECIMAL_DOUBLES(
            List.of(
                    AMOUNT.mirroredAs("double", "%s::float8"),
                    WIDE_AMOUNT.mirroredAs("double", "%s::float8")),
            List.of(),
            Map.of("decimal.handling.mode", "double"));

    final List<PostgresType> types;
    final List<PostgresType> largeTypes;
    final Map<String, String> connectorSettings;

    PostgresSchema(
            List<PostgresType> types,
            List<PostgresType> largeTypes,
            Map<String, String> connectorSettings) {
        this.types = types;
        this.largeTypes = largeTypes;
        this.connectorSettings = connectorSettings;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
