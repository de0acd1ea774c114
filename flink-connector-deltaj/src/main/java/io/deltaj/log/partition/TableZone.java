package io.deltaj.log.partition;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.PrimitiveType;

import java.time.ZoneId;
import java.time.ZoneOffset;

/**
 * The time zone of a timestamp partition value that has no offset, as older writers store it. The
 * log does not record the writer's zone. The table's property decides if it is set, and otherwise
 * the zone of the reading session, as in Spark.
 */
@Internal
public final class TableZone {
    private TableZone() {}

    /**
     * Returns metadata whose time zone property is the session's zone, for parsing partition values
     * in read plans and file filters. Never commit it. Returns the given metadata if the session's
     * zone makes no difference.
     */
    public static Metadata seenFrom(ZoneId session, Metadata metadata) {
        String key = TableProperty.TIME_ZONE.key();
        return isUtc(session)
                        || metadata.configuration().containsKey(key)
                        || !hasTimestampPartition(metadata)
                ? metadata
                : metadata.withProperty(key, session.getId());
    }

    /** Returns whether a zone is UTC under any of its names. */
    private static boolean isUtc(ZoneId zone) {
        return zone.normalized().equals(ZoneOffset.UTC);
    }

    private static boolean hasTimestampPartition(Metadata metadata) {
        return metadata.schema().fields().stream()
                .anyMatch(
                        column ->
                                column.type() == PrimitiveType.TIMESTAMP
                                        && metadata.columns().isPartition(column.name()));
    }
}
