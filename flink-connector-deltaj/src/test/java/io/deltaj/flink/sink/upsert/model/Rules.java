package io.deltaj.flink.sink.upsert.model;

import static io.deltaj.flink.sink.upsert.model.Entry.AT;
import static io.deltaj.flink.sink.upsert.model.Entry.CITY;
import static io.deltaj.flink.sink.upsert.model.Entry.OTHER_AT;
import static io.deltaj.flink.sink.upsert.model.Entry.TOTAL;
import static io.deltaj.flink.sink.upsert.model.Entry.V;
import static io.deltaj.flink.sink.upsert.model.Entry.W;

import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructField;

import org.apache.flink.table.data.RowData;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * What a seed fixes about merge rules: the jobs' options, and what the table demands of a row.
 *
 * @param rejects whether the table has a constraint, and the jobs get bad rows and reject them
 * @param splitsColumns whether each job writes columns of its own, by an order of its own
 * @param requiresV whether {@code v} is NOT NULL
 * @param derives whether the table has a generated column and a default
 * @param cleansLog whether old versions are deleted. Nothing then voids the remembered deletes
 */
record Rules(
        Merge merge,
        List<String> orderBy,
        OrderType orderType,
        boolean flagsDeletes,
        boolean rejects,
        boolean splitsColumns,
        boolean requiresV,
        boolean derives,
        boolean cleansLog) {
    /** Each rule, with and without an order. */
    static final int KINDS = 2 * Merge.values().length;

    static final String DEFAULT_CITY = "bern";

    /** An order value that beats all others, and that a double spells as NaN. */
    static final int GREATEST = 9999;

    /** The type of the first order column. Each keeps the order of the model's numbers. */
    enum OrderType {
        BIGINT,
        STRING,
        DOUBLE;

        private static final int ZERO = 20;

        Object spell(int order) {
            return switch (this) {
                case BIGINT -> (long) (order - ZERO) << 31;
                case STRING -> Integer.toString(10_000 + order);
                case DOUBLE -> order == GREATEST ? Double.NaN : (order - ZERO) / 4.0;
            };
        }

        int read(RowData row, int field) {
            return switch (this) {
                case BIGINT -> (int) (row.getLong(field) >> 31) + ZERO;
                case STRING -> Integer.parseInt(row.getString(field).toString()) - 10_000;
                case DOUBLE ->
                        Double.isNaN(row.getDouble(field))
                                ? GREATEST
                                : (int) (row.getDouble(field) * 4) + ZERO;
            };
        }
    }

    /** Takes the main choices in turn, so that twelve seeds meet each rule with all options. */
    static Rules of(int seed, Random random) {
        int round = seed / KINDS;
        Merge merge = Merge.values()[seed % Merge.values().length];
        boolean ordered = seed % KINDS < Merge.values().length;
        boolean rejects = round % 2 == 1 || (merge == Merge.REPLACE && !ordered);
        boolean splits = merge == Merge.PARTIAL && round % 3 != (ordered ? 1 : 2);
        boolean twoColumns = merge == Merge.PARTIAL ? !splits : random.nextBoolean();
        List<String> orderBy = twoColumns ? List.of(AT, OTHER_AT) : List.of(AT);
        return new Rules(
                merge,
                ordered ? orderBy : List.of(),
                OrderType.values()[random.nextInt(OrderType.values().length)],
                (seed + round + round / 2) % 2 == 0,
                rejects,
                splits,
                rejects && random.nextBoolean(),
                random.nextBoolean(),
                seed % 5 == 2);
    }

    Rule ofJob(boolean first) {
        if (!splitsColumns) {
            return new Rule(this, List.of(CITY, V, W, AT, OTHER_AT), orderBy);
        }
        return first
                ? new Rule(this, List.of(CITY, V, AT), orderBy)
                : new Rule(
                        this,
                        List.of(W, OTHER_AT),
                        orderBy.isEmpty() ? List.of() : List.of(OTHER_AT));
    }

    /** Returns the columns that the table has besides those of plain upserts. */
    String columns() {
        return "w INT, at1 %s, at2 INT%s".formatted(orderType, derives ? ", total INT" : "");
    }

    StructField declare(StructField field) {
        return switch (field.name()) {
            case V -> field.withNullable(!requiresV);
            case TOTAL -> field.withMetadata(FieldKeys.GENERATION_EXPRESSION, "v + w");
            case CITY ->
                    derives
                            ? field.withMetadata(
                                    FieldKeys.CURRENT_DEFAULT, "'" + DEFAULT_CITY + "'")
                            : field;
            default -> field;
        };
    }

    Map<String, String> properties() {
        Map<String, String> properties = new HashMap<>();
        properties.put("delta.feature.allowColumnDefaults", "supported");
        if (rejects) {
            properties.put("delta.constraints.odd", "v IS NULL OR w IS NULL OR (v + w) % 4 <> 0");
        }
        return properties;
    }

    /** Whether the table takes this whole row. */
    boolean allow(Entry row) {
        Integer total = total(row);
        return !(requiresV && row.get(V) == null) && !(rejects && total != null && total % 4 == 0);
    }

    Entry generate(Entry row) {
        return derives ? row.with(TOTAL, total(row)) : row;
    }

    private static Integer total(Entry row) {
        return row.get(V) instanceof Integer v && row.get(W) instanceof Integer w ? v + w : null;
    }
}
