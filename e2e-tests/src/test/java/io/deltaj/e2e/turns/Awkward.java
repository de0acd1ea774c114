package io.deltaj.e2e.turns;

import java.util.List;

/** Names, strings and properties that are valid, but need quoting, escaping or normalizing. */
final class Awkward {
    static final List<String> TABLES =
            List.of("Zürich", "a b", "100%", "a%20b", "x+y", "日本語", "it's", "a=b", "a#b", "a.b");

    static final List<String> COLUMNS =
            List.of(
                    "city",
                    "Größe",
                    "end",
                    "select",
                    "a.b",
                    "100%",
                    "名前",
                    "_x",
                    "a-b",
                    "it's",
                    "a`b",
                    "x/y",
                    "a:b",
                    "CamelCase",
                    "1st",
                    "a\"b",
                    "a+b",
                    "value",
                    "path");

    /** Names that Delta allows only with column mapping. */
    static final List<String> MAPPED_COLUMNS = List.of("a b", "a,b", "a=b", "(x)", "{y};");

    /** Spark writes this partition value as null, since it takes values from folder names. */
    static final String HIVE_NULL = "__HIVE_DEFAULT_PARTITION__";

    static final List<String> STRINGS =
            List.of(
                    "Zürich",
                    "Zu\u0308rich",
                    "São Paulo",
                    "日本語",
                    "🙂",
                    "no\u00A0break\u3000",
                    "\u0085\u2028",
                    " a b ",
                    "tab\tline\nend",
                    "100%",
                    "Z%C3%BCrich",
                    "a+b&c=d;e",
                    "a/b:c",
                    "it's \"q\" \\",
                    "a#b?c",
                    "[x]{y}*^",
                    "<|>`~",
                    "..",
                    "",
                    "null",
                    "007",
                    HIVE_NULL,
                    "x".repeat(31) + "🙂 is past the prefix that statistics keep",
                    "\uFFFD".repeat(33));

    static final String MAPPING = "delta.columnMapping.mode";
    static final String CHANGE_FEED = "delta.enableChangeDataFeed";
    static final String WIDENING = "delta.enableTypeWidening";

    /** A table property, with a value as Spark wants it and as a user of deltaj may type it. */
    record Property(String key, String strict, String loose) {
        Property(String key, String value) {
            this(key, value, value);
        }
    }

    static final Property MAP_BY_NAME = new Property(MAPPING, "name", "Name");
    static final Property MAP_BY_ID = new Property(MAPPING, "id", "ID");
    static final Property WIDEN = new Property(WIDENING, "true", "True");
    static final Property VECTORS = new Property("delta.enableDeletionVectors", "TRUE");
    static final Property FEED = new Property(CHANGE_FEED, "true", " true ");

    static final List<Property> PROPERTIES =
            List.of(
                    VECTORS,
                    FEED,
                    WIDEN,
                    new Property(CHANGE_FEED, "False"),
                    new Property("delta.enableRowTracking", "true", "TRUE"),
                    new Property("delta.enableInCommitTimestamps", "true", "True"),
                    new Property("delta.checkpointPolicy", "v2", "V2"),
                    new Property("delta.checkpointInterval", "1", " 1"),
                    new Property("delta.checkpointInterval", "+3"),
                    new Property("delta.checkpoint.writeStatsAsJson", "false", "FALSE"),
                    new Property("delta.checkpoint.writeStatsAsStruct", "true"),
                    new Property("delta.isolationLevel", "Serializable", "serializable"),
                    new Property("delta.dataSkippingNumIndexedCols", "-1"),
                    new Property("delta.dataSkippingNumIndexedCols", "1"),
                    new Property("delta.dataSkippingStringPrefixLength", "2"),
                    new Property("delta.randomizeFilePrefixes", "true"),
                    new Property("delta.logRetentionDuration", "INTERVAL 5 Weeks"),
                    new Property("delta.deletedFileRetentionDuration", "1 day 12 hours"),
                    new Property("delta.setTransactionRetentionDuration", "interval 90 minutes"),
                    new Property("delta.autoOptimize.optimizeWrite", "true"),
                    new Property("delta.feature.vacuumProtocolCheck", "supported", "Supported"));

    /** deltaj may refuse these. If it stores one, Spark must still be able to use the table. */
    static final List<Property> DOUBTFUL_PROPERTIES =
            List.of(
                    new Property("delta.isolationLevel", "WriteSerializable"),
                    new Property("delta.logRetentionDuration", "interval 1 month"),
                    new Property("delta.logRetentionDuration", "interval 1 hour"),
                    new Property("delta.deletedFileRetentionDuration", "60 days"),
                    new Property("delta.checkpointInterval", "1e1"),
                    new Property("delta.randomPrefixLength", "0"),
                    new Property("delta.dataSkippingStatsColumns", "missing"),
                    new Property("delta.autoOptimize.autoCompact", "Auto"),
                    new Property("delta.parquet.compression.codec", "ZSTD"),
                    new Property("delta.targetFileSize", "plenty"),
                    new Property("delta.minWriterVersion", "7"),
                    new Property("DELTA.ENABLEDELETIONVECTORS", "true"));

    private Awkward() {}
}
