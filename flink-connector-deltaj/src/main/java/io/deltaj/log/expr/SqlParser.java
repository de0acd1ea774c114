package io.deltaj.log.expr;

/** Turns Spark SQL text into an {@link Expression}. */
final class SqlParser {
    private SqlParser() {}

    @SuppressWarnings("DoNotCallSuggester")
    static Expression parse(String text) {
        throw new UnsupportedOperationException("PENDING " + text);
    }
}
