package io.deltaj.e2e.sync;

import java.util.List;

/**
 * A type of MySQL with two values at its edges.
 *
 * @param delta the type that Spark must find in the mirror
 * @param values in MySQL's SQL
 * @param expected the same values in Spark's SQL
 */
record MySqlType(String name, String delta, List<String> values, List<String> expected) {
    private static final String POINT = "0101000000000000000000F83F0000000000000040";
    private static final String ORIGIN = "010100000000000000000000000000000000000000";
    private static final String GEOMETRY =
            "struct<wkb:binary,srid:int,extensions:map<string,string>>";

    static final List<MySqlType> ALL =
            List.of(
                    of("BOOLEAN", "tinyint", "0", "5"),
                    of("TINYINT", "tinyint", "-128", "127"),
                    of("TINYINT UNSIGNED", "smallint", "0", "255"),
                    of("SMALLINT", "smallint", "-32768", "32767"),
                    of("SMALLINT UNSIGNED", "int", "0", "65535"),
                    of("MEDIUMINT", "int", "-8388608", "8388607"),
                    of("MEDIUMINT UNSIGNED", "int", "0", "16777215"),
                    of("INT", "int", "-2147483648", "2147483647"),
                    of("INT UNSIGNED", "bigint", "0", "4294967295"),
                    of("BIGINT", "bigint", "-9223372036854775808", "9223372036854775807"),
                    of("BIGINT UNSIGNED", "decimal(20,0)", "0", "18446744073709551615"),
                    of("FLOAT", "float", "-1.1", "3.4e38"),
                    of("DOUBLE", "double", "-1.7976931348623157e308", "0.1"),
                    of("DECIMAL", "decimal(10,0)", "-9999999999", "0"),
                    of("DECIMAL(12,3)", "decimal(12,3)", "-999999999.999", "0.001"),
                    of(
                            "DECIMAL(38,30)",
                            "decimal(38,30)",
                            "'-99999999." + "9".repeat(30) + "'",
                            "0"),
                    of(
                            "DECIMAL(65,30)",
                            "string",
                            "'-%s.%s'".formatted("9".repeat(35), "9".repeat(30)),
                            "'0." + "0".repeat(29) + "1'"),
                    of("BIT(1)", "boolean", "0", "1"),
                    of("BIT(10)", "binary", "x'0203'", "x'0001'"),
                    of("BIT(64)", "binary", "x'8000000000000001'", "x'FFFFFFFFFFFFFFFF'"),
                    of("CHAR(3)", "string", "''", "'é😀a'"),
                    of("VARCHAR(10)", "string", "' a '", "'\"\\\\\\n'"),
                    of("VARCHAR(10) CHARACTER SET latin1", "string", "'äöü'", "'€'"),
                    of("TINYTEXT", "string", "''", "repeat('a', 255)"),
                    of("TEXT", "string", "'null'", "'日本語'"),
                    of("MEDIUMTEXT", "string", "''", "repeat('é', 40000)"),
                    of("LONGTEXT", "string", "''", "repeat('b', 70000)"),
                    of("BINARY(4)", "binary", "x'00FF'", "x'01020304'")
                            .expect("x'00FF0000'", "x'01020304'"),
                    of("VARBINARY(10)", "binary", "x''", "x'00FF00'"),
                    of("TINYBLOB", "binary", "x''", "x'FF'"),
                    of("BLOB", "binary", "x'00'", "x'C328'"),
                    of("MEDIUMBLOB", "binary", "x''", "repeat('c', 70000)"),
                    of("LONGBLOB", "binary", "x''", "x'80'"),
                    of("ENUM('a', 'b,c')", "string", "'a'", "'b,c'"),
                    of("SET('x', 'y')", "string", "''", "'x,y'"),
                    // Debezium puts a space after a colon or a comma only in a snapshot.
                    of("JSON", "string", "'null'", "'[[\"é\"]]'"),
                    of("DATE", "date", "'1000-01-01'", "'9999-12-31'"),
                    of("TIME", "string", "'-838:59:59'", "'838:59:59'"),
                    of("TIME(6)", "string", "'00:00:00.000001'", "'23:59:59.999999'"),
                    of(
                            "DATETIME",
                            "timestamp_ntz",
                            "'1000-01-01 00:00:00'",
                            "'9999-12-31 23:59:59'"),
                    of(
                            "DATETIME(3)",
                            "timestamp_ntz",
                            "'1969-12-31 23:59:59.999'",
                            "'2024-03-31 02:30:00'"),
                    of(
                            "DATETIME(6)",
                            "timestamp_ntz",
                            "'1000-01-01 00:00:00.000001'",
                            "'9999-12-31 23:59:59.999999'"),
                    of(
                            "TIMESTAMP NULL",
                            "timestamp",
                            "'1970-01-01 00:00:01'",
                            "'2038-01-19 03:14:07'"),
                    of(
                            "TIMESTAMP(6) NULL",
                            "timestamp",
                            "'1970-01-01 00:00:01.000001'",
                            "'2038-01-19 03:14:07.999999'"),
                    of("YEAR", "int", "1901", "2155"),
                    of(
                                    "POINT",
                                    "struct<x:double,y:double,wkb:binary,srid:int>",
                                    "POINT(1.5, 2)",
                                    "POINT(0, 0)")
                            .expect(
                                    "(1.5, 2, x'" + POINT + "', NULL)",
                                    "(0, 0, x'" + ORIGIN + "', NULL)"),
                    shape("GEOMETRY", POINT),
                    shape(
                            "LINESTRING",
                            "010200000002000000" + "00".repeat(16) + POINT.substring(10)),
                    shape("POLYGON", polygon()),
                    shape("MULTIPOINT", "010400000001000000" + POINT),
                    shape(
                            "MULTILINESTRING",
                            "010500000001000000010200000002000000"
                                    + "00".repeat(16)
                                    + POINT.substring(10)),
                    shape("MULTIPOLYGON", "010600000001000000" + polygon()),
                    shape("GEOMETRYCOLLECTION", "010700000002000000" + POINT + ORIGIN));

    private static MySqlType of(String name, String delta, String... values) {
        return new MySqlType(name, delta, List.of(values), List.of(values));
    }

    private MySqlType expect(String... inSpark) {
        return new MySqlType(name, delta, values, List.of(inSpark));
    }

    /** One shape in well-known binary, without and with a reference system. */
    private static MySqlType shape(String name, String hex) {
        return of(
                        name,
                        GEOMETRY,
                        "ST_GeomFromWKB(x'" + hex + "')",
                        "ST_GeomFromWKB(x'" + hex + "', 3857)")
                .expect("(x'" + hex + "', NULL, NULL)", "(x'" + hex + "', 3857, NULL)");
    }

    private static String polygon() {
        String origin = "00".repeat(16);
        return "01030000000100000004000000"
                + origin
                + POINT.substring(10)
                + "00".repeat(15)
                + "40"
                + origin;
    }
}
