package io.deltaj.e2e.sync;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A type of PostgreSQL, with values for it.
 *
 * @param delta the type that Spark must find in the mirror
 * @param read an expression over the column {@code %s}, whose value over JDBC the mirror must hold
 * @param values expressions, of which the first is a constant
 */
record PostgresType(String name, String delta, String read, List<String> values) {
    static final PostgresType SMALLINT = of("smallint", "smallint", "1", "-32768", "32767");
    static final PostgresType INT = of("int", "int", "7", "0", "-2147483648", "2147483647");
    static final PostgresType BIGINT =
            of("bigint", "bigint", "-9223372036854775808", "9223372036854775807", "5");
    static final PostgresType REAL =
            of("real", "float", "1.5", "0.1", "3.4e38", "'NaN'", "'-Infinity'");
    static final PostgresType DOUBLE =
            of("float8", "double", "2.5", "0.1", "3", "-1e300", "5e-324");
    static final PostgresType AMOUNT = of("numeric(8,2)", "decimal(8,2)", "1.5", "-999999.99", "0");
    static final PostgresType WIDE_AMOUNT =
            of("numeric(24,4)", "decimal(24,4)", "0.0001", "-99999999999999999999.9999");
    static final PostgresType BOOLEAN = of("boolean", "boolean", "true", "false");
    static final PostgresType VARCHAR = of("varchar(5)", "string", "'abc'", "''", "'é😀'");
    static final PostgresType TEXT =
            of("text", "string", "'plain'", "''", "'null'", "E'\"a\\\\b\\n'''", "'日本語😀'");
    static final PostgresType DATE =
            of("date", "date", "'2024-02-29'", "'1969-12-31'", "'9999-12-31'");
    static final PostgresType TIMESTAMP =
            of(
                    "timestamp",
                    "timestamp_ntz",
                    "'2024-03-31 02:30:00.123456'",
                    "'1969-12-31 23:59:59.999999'");

    /** Random digits do not compress, so PostgreSQL stores them out of line. */
    private static final String LONG =
            "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 150))";

    static final PostgresType LARGE_TEXT = of("text", "string", "'short'", LONG, LONG);
    static final List<PostgresType> LARGE =
            List.of(
                    LARGE_TEXT,
                    of("bytea", "binary", "'\\x00'", LONG + "::bytea", LONG + "::bytea"),
                    of("jsonb", "string", "'1'", "to_jsonb(" + LONG + ")"),
                    of("text[]", "array<string>", "'{}'", "ARRAY[" + LONG + ", NULL]"),
                    of(
                            "int[]",
                            "array<int>",
                            "'{1}'",
                            "ARRAY(SELECT (random() * 2e9)::int FROM generate_series(1, 700))"));

    /** The types whose constant defaults Debezium's events tell. */
    static final List<PostgresType> SCALARS =
            List.of(
                    SMALLINT,
                    INT,
                    BIGINT,
                    REAL,
                    DOUBLE,
                    AMOUNT,
                    WIDE_AMOUNT,
                    BOOLEAN,
                    VARCHAR,
                    TEXT,
                    DATE,
                    TIMESTAMP);

    static final List<PostgresType> OTHERS =
            List.of(
                    of("char(3)", "string", "'a'", "'abc'"),
                    of(
                            "numeric(38,10)",
                            "decimal(38,10)",
                            "1",
                            "-9999999999999999999999999999.9999999999"),
                    of("numeric", "string", "3.14159", "-1e15").readAs("%s::text"),
                    of("money", "decimal(38,2)", "12.34", "-0.01").readAs("%s::numeric(38,2)"),
                    of("bytea", "binary", "'\\x00ff'", "''"),
                    of("date", "date", "'infinity'", "'-infinity'")
                            .readAs(infinitiesAs("0001-01-01", "9999-12-31") + "::date"),
                    of("timestamp", "timestamp_ntz", "'infinity'", "'-infinity'")
                            .readAs(
                                    infinitiesAs("0001-01-01", "9999-12-31 23:59:59.999999")
                                            + "::timestamp"),
                    of("timestamp(3)", "timestamp_ntz", "'1969-12-31 23:59:59.999'"),
                    of(
                            "timestamptz",
                            "timestamp",
                            "'2024-02-29 01:02:03.456789+02'",
                            "'1901-01-01 00:00Z'"),
                    of("time", "string", "'23:59:59.999999'", "'00:00'").readAs("%s::text"),
                    of("interval", "bigint", "'2 days 03:04:05.6'", "'-1 second'")
                            .readAs("(extract(epoch FROM %s) * 1e6)::bigint"),
                    of("json", "string", "'{\"a\":  1}'", "'null'"),
                    of("jsonb", "string", "'{\"b\": [1, 2.50]}'", "'\"x\"'"),
                    of("xml", "string", "'<a>b</a>'"),
                    of("uuid", "string", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"),
                    of("public.mood", "string", "'glad'", "'sad'").readAs("%s::text"),
                    of("inet", "string", "'10.0.0.1/8'"),
                    of("int4range", "string", "'[1,5)'", "'empty'").readAs("%s::text"),
                    of("bit(1)", "boolean", "B'1'", "B'0'"),
                    of("int[]", "array<int>", "'{1,NULL,3}'", "'{}'"),
                    of("text[]", "array<string>", "'{a,NULL,\"\"}'"),
                    of("numeric(6,2)[]", "array<decimal(6,2)>", "'{1.25,NULL}'"),
                    of("date[]", "array<date>", "'{2024-01-01,1969-12-31}'"),
                    of("timestamptz[]", "array<timestamp>", "'{\"2024-01-01 01:02:03.456789Z\"}'"));

    private static final Map<PostgresType, PostgresType> WIDER =
            Map.of(
                    SMALLINT,
                    INT,
                    INT,
                    BIGINT,
                    REAL,
                    DOUBLE,
                    AMOUNT,
                    WIDE_AMOUNT,
                    VARCHAR,
                    TEXT,
                    DATE,
                    TIMESTAMP);

    private static PostgresType of(String name, String delta, String... values) {
        return new PostgresType(name, delta, "%s", List.of(values));
    }

    private static String infinitiesAs(String first, String last) {
        return "CASE %%s WHEN '-infinity' THEN '%s' WHEN 'infinity' THEN '%s' END"
                .formatted(first, last);
    }

    private PostgresType readAs(String expression) {
        return mirroredAs(delta, expression);
    }

    PostgresType mirroredAs(String deltaType, String expression) {
        return new PostgresType(name, deltaType, expression, values);
    }

    Optional<PostgresType> wider() {
        return Optional.ofNullable(WIDER.get(this));
    }
}
