package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.StructType;

import java.util.List;
import java.util.stream.Stream;

/**
 * The names that Spark gives its own columns in a table with deletion vectors or the change feed.
 * It lets a table have them, and then fails to read or change it.
 */
final class ReservedColumns {
    private static final List<String> OF_DELETION_VECTORS =
            List.of(
                    "_metadata",
                    "_tmp_metadata_row_index",
                    "__delta_internal_is_row_deleted",
                    "__delta_internal_row_index");
    private static final String OF_CHANGE_FEED = "__is_cdc";

    private ReservedColumns() {}

    static boolean allowDeletionVectors(StructType columns) {
        return OF_DELETION_VECTORS.stream().noneMatch(name -> columns.find(name).isPresent());
    }

    /** Refuses such a column as bad input, unless it is among the earlier ones. */
    static void check(TableRef table, StructType earlier, Metadata metadata) {
        check(
                table,
                earlier,
                metadata,
                TableProperty.DELETION_VECTORS,
                OF_DELETION_VECTORS.stream());
        check(table, earlier, metadata, TableProperty.CHANGE_DATA_FEED, Stream.of(OF_CHANGE_FEED));
    }

    private static void check(
            TableRef table,
            StructType earlier,
            Metadata metadata,
            TableProperty<Boolean> feature,
            Stream<String> names) {
        List<String> added =
                names.filter(
                                name ->
                                        metadata.schema().find(name).isPresent()
                                                && earlier.find(name).isEmpty())
                        .toList();
        if (!added.isEmpty() && feature.get(metadata)) {
            throw BadInput.of(
                            table,
                            Reason.SCHEMA,
                            "cannot have a column `%s`, because Spark uses that name in a table with '%s'",
                            added.get(0),
                            feature)
                    .remedy(
                            "Rename the column or leave it out before the sink, as with Debezium's column.exclude.list");
        }
    }
}
