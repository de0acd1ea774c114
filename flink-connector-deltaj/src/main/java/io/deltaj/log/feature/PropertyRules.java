package io.deltaj.log.feature;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Refuses properties that are valid one by one, but that Spark does not accept together. */
final class PropertyRules {
    private static final List<String> CHANGE_FEED_COLUMNS =
            List.of("_change_type", "_commit_version", "_commit_timestamp");

    private PropertyRules() {}

    /**
     * Checks new metadata.
     *
     * @param earlier the table's properties before the change
     */
    static void check(String table, Map<String, String> earlier, Metadata metadata) {
        checkChangeFeed(table, metadata);
        if (TableProperty.ROW_TRACKING.get(metadata)
                && TableProperty.ROW_TRACKING_SUSPENDED.get(metadata)) {
            throw both(table, TableProperty.ROW_TRACKING, TableProperty.ROW_TRACKING_SUSPENDED);
        }
        if (TableProperty.SYMLINK_MANIFESTS.get(table, metadata.configuration())) {
            checkManifests(table, earlier, metadata);
        }
        checkRetention(table, earlier, metadata.configuration());
    }

    private static void checkChangeFeed(String table, Metadata metadata) {
        for (String name : CHANGE_FEED_COLUMNS) {
            if (TableProperty.CHANGE_DATA_FEED.get(metadata)
                    && metadata.schema().find(name).isPresent()) {
                throw TableError.of(
                                table,
                                "cannot have both the change feed and a column `%s`, which the feed adds",
                                name)
                        .remedy("Rename the column");
            }
        }
    }

    /** Readers of symlink manifests support neither deletion vectors nor column mapping. */
    private static void checkManifests(
            String table, Map<String, String> earlier, Metadata metadata) {
        TableProperty<Boolean> manifests = TableProperty.SYMLINK_MANIFESTS;
        if (!manifests.get(table, earlier)) {
            throw TableError.of(
                            table,
                            "cannot get the property '%s': deltaj does not update symlink manifests, so it could not write the table",
                            manifests)
                    .remedy("Leave it out");
        }
        if (TableProperty.DELETION_VECTORS.get(metadata)) {
            throw both(table, manifests, TableProperty.DELETION_VECTORS);
        }
        if (metadata.columns().isMapped()) {
            throw TableError.of(table, "cannot have both column mapping and '%s'", manifests)
                    .remedy("Set that to 'false'");
        }
    }

    /**
     * As in Spark, the check runs only when one of the two retentions changes, so that it blocks no
     * unrelated change.
     */
    private static void checkRetention(
            String table, Map<String, String> earlier, Map<String, String> properties) {
        TableProperty<Duration> log = TableProperty.LOG_RETENTION;
        TableProperty<Duration> files = TableProperty.DELETED_FILE_RETENTION;
        if (!changes(log, earlier, properties) && !changes(files, earlier, properties)) {
            return;
        }
        Duration ofLog = log.get(table, properties);
        Duration ofFiles = files.get(table, properties);
        if (ofLog.compareTo(ofFiles) < 0) {
            throw TableError.of(
                            table,
                            "cannot keep its log for less time than its deleted files: '%s' is '%s', and '%s' is '%s'",
                            log,
                            DurationText.print(ofLog),
                            files,
                            DurationText.print(ofFiles))
                    .remedy("Raise the first or lower the second");
        }
    }

    private static boolean changes(
            TableProperty<?> property, Map<String, String> before, Map<String, String> after) {
        String old = before.get(property.key());
        return !Objects.equals(
                old == null ? null : UserProperties.normalizeValue(property.key(), old),
                after.get(property.key()));
    }

    private static DeltaException both(String table, TableProperty<?> one, TableProperty<?> other) {
        return TableError.of(table, "cannot have both '%s' and '%s'", one, other)
                .remedy("Set one of them to 'false'");
    }
}
