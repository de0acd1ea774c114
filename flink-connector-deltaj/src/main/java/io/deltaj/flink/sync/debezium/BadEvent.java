package io.deltaj.flink.sync.debezium;

/** Why a message cannot be applied. It never quotes a row's values. */
final class BadEvent extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int QUOTED_CHARACTERS = 100;

    static final String USE_JSON_CONVERTER =
            "Pass Debezium's keys and values as org.apache.kafka.connect.json.JsonConverter writes them";

    private final String problem;
    private final String remedy;

    BadEvent(String problem, String remedy) {
        super(problem, null, false, false);
        this.problem = problem;
        this.remedy = remedy;
    }

    static BadEvent malformed(String problem) {
        return new BadEvent(problem, USE_JSON_CONVERTER);
    }

    /** Returns the error for a JSON value of another kind than its schema declares. */
    static BadEvent expected(String kind) {
        return malformed("has a value that is not " + kind + ", as its schema demands");
    }

    /** Returns the error for a well-formed value that its Delta type cannot hold. */
    static BadEvent unstorable(String what) {
        return new BadEvent(
                "has " + what,
                "Correct the value at the source, or leave the column out with Debezium's column.exclude.list");
    }

    /** Returns a name from a message in backticks, cut to a length that suits an error. */
    static String quote(String name) {
        return name.length() <= QUOTED_CHARACTERS
                ? "`" + name + "`"
                : "`" + name.substring(0, QUOTED_CHARACTERS) + "...`";
    }

    /** Puts a subject, such as "the key", before a problem that is only a predicate. */
    BadEvent about(String subject) {
        return new BadEvent(subject + " " + problem, remedy);
    }

    BadEvent inColumn(String name) {
        return about("column " + quote(name));
    }

    String problem() {
        return problem;
    }

    String remedy() {
        return remedy;
    }
}
