package io.deltaj.log.checkpoint;

import static io.deltaj.parquet.FieldType.Simple.BOOLEAN;
import static io.deltaj.parquet.FieldType.Simple.INT32;
import static io.deltaj.parquet.FieldType.Simple.INT64;
import static io.deltaj.parquet.FieldType.Simple.STRING;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;

import java.util.ArrayList;
import java.util.List;

/**
 * The columns of a checkpoint. The first field of each action is required, so its null count shows
 * whether a row group has that action.
 */
final class CheckpointSchema {
    static final String STATS = "stats";
    static final String PARSED_STATS = "stats_parsed";
    static final String PARSED_PARTITION = "partitionValues_parsed";

    private static final FieldType TEXT_MAP =
            new FieldType.MapOf(Field.required("key", STRING), field("value", STRING));
    private static final FieldType TEXTS = new FieldType.ListOf(field("element", STRING));
    private static final Field VECTOR =
            struct(
                    "deletionVector",
                    field("storageType", STRING),
                    field("pathOrInlineDv", STRING),
                    field("offset", INT32),
                    field("sizeInBytes", INT32),
                    field("cardinality", INT64));

    /** The add column without its statistics, whose fields depend on the table. */
    static final Field ADD =
            struct(
                    "add",
                    field("path", STRING),
                    field("partitionValues", TEXT_MAP),
                    field("size", INT64),
                    field("modificationTime", INT64),
                    field("dataChange", BOOLEAN),
                    field("tags", TEXT_MAP),
                    VECTOR,
                    field("baseRowId", INT64),
                    field("defaultRowCommitVersion", INT64),
                    field("clusteringProvider", STRING));

    /** The protocol leaves statistics and tags out of a tombstone. */
    static final Field REMOVE =
            struct(
                    "remove",
                    field("path", STRING),
                    field("deletionTimestamp", INT64),
                    field("dataChange", BOOLEAN),
                    field("extendedFileMetadata", BOOLEAN),
                    field("partitionValues", TEXT_MAP),
                    field("size", INT64),
                    VECTOR,
                    field("baseRowId", INT64),
                    field("defaultRowCommitVersion", INT64));

    static final Field METADATA =
            struct(
                    "metaData",
                    field("id", STRING),
                    field("name", STRING),
                    field("description", STRING),
                    struct("format", field("provider", STRING), field("options", TEXT_MAP)),
                    field("schemaString", STRING),
                    field("partitionColumns", TEXTS),
                    field("configuration", TEXT_MAP),
                    field("createdTime", INT64));

    static final Field PROTOCOL =
            struct(
                    "protocol",
                    field("minReaderVersion", INT32),
                    field("minWriterVersion", INT32),
                    field("readerFeatures", TEXTS),
                    field("writerFeatures", TEXTS));

    static final Field TRANSACTION =
            struct(
                    "txn",
                    field("appId", STRING),
                    field("version", INT64),
                    field("lastUpdated", INT64));

    static final Field DOMAIN =
            struct(
                    "domainMetadata",
                    field("domain", STRING),
                    field("configuration", STRING),
                    field("removed", BOOLEAN));

    static final Field SIDECAR =
            struct(
                    "sidecar",
                    field("path", STRING),
                    field("sizeInBytes", INT64),
                    field("modificationTime", INT64),
                    field("tags", TEXT_MAP));

    static final Field CHECKPOINT_METADATA =
            struct("checkpointMetadata", field("version", INT64), field("tags", TEXT_MAP));

    private CheckpointSchema() {}

    static Field field(String name, FieldType type) {
        return Field.optional(name, type);
    }

    static Field struct(String name, Field... fields) {
        return field(name, new FieldType.Struct(List.of(fields)));
    }

    static List<Field> children(Field struct) {
        return ((FieldType.Struct) struct.type()).fields();
    }

    static Field extend(Field struct, Field child) {
        List<Field> longer = new ArrayList<>(children(struct));
        longer.add(child);
        return field(struct.name(), new FieldType.Struct(longer));
    }
}
