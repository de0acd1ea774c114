package io.deltaj.benchmark;

import java.util.List;

/** What a scenario's table does with the rows that it is given, in each system's own settings. */
enum Rule {
    NONE("", ""),
    /** Of two rows with one key, that with the later time stays. */
    ORDERED("'sink.order-by' = 'ts'", "'sequence.field' = 'ts'"),
    /** A null keeps the stored value. */
    PARTIAL("'sink.merge' = 'partial'", "'merge-engine' = 'partial-update'"),
    /** A CHECK constraint, and NOT NULL on two of the flat columns. Every event passes them. */
    CHECKED("'delta.constraints.price' = 'price >= 0'", "");

    private final String deltaj;
    private final String paimon;

    Rule(String deltaj, String paimon) {
        this.deltaj = deltaj;
        this.paimon = paimon;
    }

    boolean isKnownTo(Engine engine) {
        return this == NONE || !properties(engine).isEmpty();
    }

    /** Returns the entries that the rule adds to a table's WITH clause. */
    List<String> properties(Engine engine) {
        String property =
                switch (engine) {
                    case DELTAJ -> deltaj;
                    case PAIMON, PAIMON_DV -> paimon;
                    case ICEBERG, FILESYSTEM -> "";
                };
        return property.isEmpty() ? List.of() : List.of(property);
    }

    /** Returns the columns of a table whose input has these. */
    String tableColumns(String input) {
        return this == CHECKED
                ? input.replaceAll("(user_id BIGINT|url STRING)", "$1 NOT NULL")
                : input;
    }
}
