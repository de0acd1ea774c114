package io.deltaj.flink.data;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Columns that a read can add to the table's own. */
@Internal
public enum MetadataColumn {
    COMMIT_VERSION,
    COMMIT_TIMESTAMP,
    /** The text of a {@link ChangeType}. */
    CHANGE_TYPE,
    /** The file's absolute location, as {@code Location.toString()} prints it. */
    FILE_PATH,
    /** The row's position in its file, counting deleted rows. */
    ROW_INDEX,
    /** The stable id that row tracking gives a row; null where a file has none. */
    ROW_ID,
    /** The version that last changed a tracked row; null where a file has none. */
    ROW_COMMIT_VERSION;

    /** Returns the columns that users may declare. Only rewrites use the others. */
    public static List<MetadataColumn> declarable() {
        return List.of(COMMIT_VERSION, COMMIT_TIMESTAMP, CHANGE_TYPE, FILE_PATH, ROW_INDEX);
    }

    /** Returns the columns that a change data feed adds to each row, in Spark's order. */
    public static List<MetadataColumn> ofChangeFeed() {
        return List.of(CHANGE_TYPE, COMMIT_VERSION, COMMIT_TIMESTAMP);
    }

    /** Finds a column by its {@link #key}, in any letter case. */
    public static Optional<MetadataColumn> find(String key) {
        for (MetadataColumn column : values()) {
            if (column.key().equalsIgnoreCase(key)) {
                return Optional.of(column);
            }
        }
        return Optional.empty();
    }

    /** Returns the name in DDL, such as {@code _commit_version}. */
    public String key() {
        return '_' + name().toLowerCase(Locale.ROOT);
    }

    public LogicalType type() {
        return switch (this) {
            case COMMIT_VERSION, ROW_INDEX, ROW_ID, ROW_COMMIT_VERSION -> new BigIntType();
            case COMMIT_TIMESTAMP -> new LocalZonedTimestampType(3);
            case CHANGE_TYPE, FILE_PATH -> new VarCharType(VarCharType.MAX_LENGTH);
        };
    }
}
