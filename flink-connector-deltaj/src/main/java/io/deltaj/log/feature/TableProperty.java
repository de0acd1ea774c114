package io.deltaj.log.feature;

import static io.deltaj.log.feature.PropertyValues.integer;
import static io.deltaj.log.feature.PropertyValues.number;
import static io.deltaj.log.feature.PropertyValues.oneOf;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.ColumnMapping;

import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A table property: its key, its parser, its stored form and its default. */
@Internal
public final class TableProperty<T> {
    /** The prefix of the key of a CHECK constraint. The constraint's name follows. */
    public static final String CONSTRAINT_PREFIX = "delta.constraints.";

    /** The prefix of a key that requests a table feature by name. Such a key is not stored. */
    public static final String FEATURE_PREFIX = "delta.feature.";

    private static final List<TableProperty<?>> ALL = new ArrayList<>();
    private static final int MAX = Integer.MAX_VALUE;

    public static final TableProperty<Boolean> APPEND_ONLY = flag("appendOnly", false);
    public static final TableProperty<Boolean> CHANGE_DATA_FEED =
            flag("enableChangeDataFeed", false);
    public static final TableProperty<Boolean> DELETION_VECTORS =
            flag("enableDeletionVectors", false);
    public static final TableProperty<Boolean> TYPE_WIDENING = flag("enableTypeWidening", false);
    public static final TableProperty<Boolean> VARIANT_SHREDDING =
            flag("enableVariantShredding", false);
    public static final TableProperty<Boolean> ROW_TRACKING = flag("enableRowTracking", false);
    public static final TableProperty<Boolean> ROW_TRACKING_SUSPENDED =
            flag("rowTrackingSuspended", false);
    public static final TableProperty<Boolean> IN_COMMIT_TIMESTAMPS =
            flag("enableInCommitTimestamps", false);
    public static final TableProperty<ColumnMapping> COLUMN_MAPPING_MODE =
            of(
                    "columnMapping.mode",
                    oneOf("none", "name", "id").andThen(ColumnMapping::parse),
                    ColumnMapping.NONE);

    /** Either {@code WriteSerializable} or {@code Serializable}. */
    public static final TableProperty<String> ISOLATION_LEVEL =
            of("isolationLevel", oneOf("WriteSerializable", "Serializable"), "WriteSerializable");

    public static final TableProperty<Integer> CHECKPOINT_INTERVAL =
            of("checkpointInterval", integer(1, MAX), 10);

    /** Either {@code classic} or {@code v2}. */
    public static final TableProperty<String> CHECKPOINT_POLICY =
            of("checkpointPolicy", oneOf("classic", "v2"), "classic");

    public static final TableProperty<Boolean> CHECKPOINT_STATS_AS_JSON =
            flag("checkpoint.writeStatsAsJson", true);
    public static final TableProperty<Boolean> CHECKPOINT_STATS_AS_STRUCT =
            flag("checkpoint.writeStatsAsStruct", false);
    public static final TableProperty<Boolean> EXPIRED_LOG_CLEANUP =
            flag("enableExpiredLogCleanup", true);
    public static final TableProperty<Duration> LOG_RETENTION =
            interval("logRetentionDuration", Duration.ofDays(30));
    public static final TableProperty<Duration> DELETED_FILE_RETENTION =
            interval("deletedFileRetentionDuration", Duration.ofDays(7));
    public static final TableProperty<Optional<Duration>> SET_TRANSACTION_RETENTION =
            interval("setTransactionRetentionDuration");

    /** -1 stands for all columns. */
    public static final TableProperty<Integer> NUM_INDEXED_COLUMNS =
            of("dataSkippingNumIndexedCols", integer(-1, MAX), 32);

    public static final TableProperty<Optional<String>> STATS_COLUMNS =
            optional("dataSkippingStatsColumns", text -> text);
    public static final TableProperty<Integer> STATS_STRING_PREFIX_LENGTH =
            of("dataSkippingStringPrefixLength", integer(0, MAX), 32);
    public static final TableProperty<Boolean> RANDOMIZE_FILE_PREFIXES =
            flag("randomizeFilePrefixes", false);
    public static final TableProperty<Integer> RANDOM_PREFIX_LENGTH =
            of("randomPrefixLength", integer(1, 64), 2);
    public static final TableProperty<Optional<String>> COMPRESSION_CODEC =
            optional(
                    "parquet.compression.codec",
                    oneOf("snappy", "zstd", "gzip", "lz4", "lz4_raw", "none", "uncompressed"));
    public static final TableProperty<Boolean> OPTIMIZE_WRITE =
            flag("autoOptimize.optimizeWrite", false);
    public static final TableProperty<Boolean> AUTO_COMPACT =
            of(
                    "autoOptimize.autoCompact",
                    oneOf("true", "false", "auto", "legacy").andThen(v -> !v.equals("false")),
                    false);

    /**
     * Takes the role of Spark's session time zone. It is a table property so that all jobs use the
     * same zone.
     */
    public static final TableProperty<ZoneId> TIME_ZONE =
            register(
                    "deltaj.expression-time-zone",
                    PropertyValues::zone,
                    text -> PropertyValues.zone(text).getId(),
                    ZoneOffset.UTC);

    /** The former name of {@link #CHANGE_DATA_FEED}, which applies if the new name is not set. */
    private static final TableProperty<Boolean> CHANGE_DATA_CAPTURE =
            flag("enableChangeDataCapture", false);

    static final TableProperty<Boolean> SYMLINK_MANIFESTS =
            flag("compatibility.symlinkFormatManifest.enabled", false);

    // Managed by writers; users cannot set these.
    public static final TableProperty<Long> MAX_COLUMN_ID =
            of("columnMapping.maxColumnId", number(0, MAX), 0L);
    public static final TableProperty<Optional<String>> ROW_ID_COLUMN =
            optional("rowTracking.materializedRowIdColumnName", text -> text);
    public static final TableProperty<Optional<String>> ROW_COMMIT_VERSION_COLUMN =
            optional("rowTracking.materializedRowCommitVersionColumnName", text -> text);
    public static final TableProperty<Optional<Long>> IN_COMMIT_TIMESTAMPS_SINCE_VERSION =
            optional("inCommitTimestampEnablementVersion", number(0, Long.MAX_VALUE));
    public static final TableProperty<Optional<Long>> IN_COMMIT_TIMESTAMPS_SINCE_TIMESTAMP =
            optional("inCommitTimestampEnablementTimestamp", number(0, Long.MAX_VALUE));
    public static final TableProperty<Long> CHECKPOINT_PROTECTION_VERSION =
            of("requireCheckpointProtectionBeforeVersion", number(0, Long.MAX_VALUE), 0L);

    // These request a protocol version, and are not stored.
    static final TableProperty<Integer> MIN_READER_VERSION =
            of("minReaderVersion", integer(1, 3), 1);
    static final TableProperty<Integer> MIN_WRITER_VERSION =
            of("minWriterVersion", integer(1, 7), 1);

    static final TableProperty<Boolean> ICEBERG_COMPAT_V1 = flag("enableIcebergCompatV1", false);
    static final TableProperty<Boolean> ICEBERG_COMPAT_V2 = flag("enableIcebergCompatV2", false);
    static final TableProperty<Boolean> ICEBERG_COMPAT_V3 = flag("enableIcebergCompatV3", false);

    static {
        // Only other engines use these. deltaj validates and stores them.
        flag("autoOptimize", false);

        flag("enableFullRetentionRollback", true);
        flag("tuneFileSizesForRewrites", false);
        flag("writePartitionColumnsToParquet", true);
        interval("checkpointRetentionDuration");
        interval("dropFeatureTruncateHistory.retentionDuration");
        optional("parquet.format.version", PropertyValues::parquetVersion);
        interval("sampleRetentionDuration");
        optional("targetFileSize", String::trim);
    }

    private final String key;
    private final Function<String, T> parser;
    private final UnaryOperator<String> normalizer;
    private final T defaultValue;

    private TableProperty(
            String key,
            Function<String, T> parser,
            UnaryOperator<String> normalizer,
            T defaultValue) {
        this.key = key;
        this.parser = parser;
        this.normalizer = normalizer;
        this.defaultValue = defaultValue;
    }

    private static <T> TableProperty<T> register(
            String key,
            Function<String, T> parser,
            UnaryOperator<String> normalizer,
            T defaultValue) {
        TableProperty<T> property = new TableProperty<>(key, parser, normalizer, defaultValue);
        ALL.add(property);
        return property;
    }

    /** Declares a property whose parsed values print as Spark spells them. */
    private static <T> TableProperty<T> of(
            String name, Function<String, T> parser, T defaultValue) {
        return register(
                "delta." + name, parser, text -> parser.apply(text).toString(), defaultValue);
    }

    private static TableProperty<Duration> interval(String name, Duration defaultValue) {
        return register(
                "delta." + name, DurationText::parse, DurationText::normalize, defaultValue);
    }

    private static TableProperty<Optional<Duration>> interval(String name) {
        return register(
                "delta." + name,
                text -> Optional.of(DurationText.parse(text)),
                DurationText::normalize,
                Optional.empty());
    }

    private static TableProperty<Boolean> flag(String name, boolean defaultValue) {
        return of(name, PropertyValues::bool, defaultValue);
    }

    private static <T> TableProperty<Optional<T>> optional(String name, Function<String, T> parse) {
        return register(
                "delta." + name,
                parse.andThen(Optional::of),
                text -> parse.apply(text).toString(),
                Optional.empty());
    }

    static List<TableProperty<?>> all() {
        return Collections.unmodifiableList(ALL);
    }

    /** Returns whether writers manage this property, so that users may not set it. */
    boolean isManaged() {
        return List.of(
                        MAX_COLUMN_ID,
                        ROW_ID_COLUMN,
                        ROW_COMMIT_VERSION_COLUMN,
                        IN_COMMIT_TIMESTAMPS_SINCE_VERSION,
                        IN_COMMIT_TIMESTAMPS_SINCE_TIMESTAMP,
                        CHECKPOINT_PROTECTION_VERSION)
                .contains(this);
    }

    public String key() {
        return key;
    }

    /** Returns the text to store for a valid value. */
    String normalize(String text) {
        return normalizer.apply(text);
    }

    public T get(Metadata metadata) {
        return get(metadata.configuration());
    }

    /** Returns the value among a table's properties, or the default. */
    public T get(Map<String, String> configuration) {
        String text = configuration.get(key);
        if (text == null && this == CHANGE_DATA_FEED) {
            text = configuration.get(CHANGE_DATA_CAPTURE.key);
        }
        try {
            return text == null ? defaultValue : parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw new DeltaException(
                    "The table property '%s' is '%s'. Set it to %s."
                            .formatted(key, text, e.getMessage()));
        }
    }

    /**
     * Like {@link #get(Map)}, but the error names the table. Use it for a value that another engine
     * may have stored.
     */
    public T get(String table, Map<String, String> configuration) {
        try {
            return get(configuration);
        } catch (DeltaException e) {
            throw TableError.in(table, "%s", e.getMessage()).withQuotedRemedy();
        }
    }

    @Override
    public String toString() {
        return key;
    }
}
