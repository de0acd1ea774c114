package io.deltaj.flink.table.sink;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.type.Types;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.rowlevel.RowLevelMode;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.statement.RowLevelScans;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.constraint.Constraints;

import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelDelete;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelUpdate;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.utils.TypeConversions;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Asks Flink for the matching rows of a DELETE or UPDATE: their new values and their positions.
 * Asking for the remaining rows instead would lose those whose condition is NULL.
 *
 * @param assigned the columns that an UPDATE sets; none for a DELETE
 */
record RowLevelStatement(SqlTable declared, List<Column> assigned, RowLevelScans versions)
        implements SupportsRowLevelDelete.RowLevelDeleteInfo,
                SupportsRowLevelUpdate.RowLevelUpdateInfo {

    RowLevelStatement {
        for (Column column : assigned) {
            if (!column.isPhysical()) {
                throw declared.options()
                        .invalid(
                                "UPDATE cannot set `%s`, which is not stored. Leave it out."
                                        .formatted(column.getName()));
            }
        }
        RowLevelMode.checkKeyStays(
                declared.options(),
                declared.primaryKey(),
                assigned.stream().map(Column::getName).toList());
    }

    @Override
    public SupportsRowLevelDelete.RowLevelDeleteMode getRowLevelDeleteMode() {
        return SupportsRowLevelDelete.RowLevelDeleteMode.DELETED_ROWS;
    }

    @Override
    public SupportsRowLevelUpdate.RowLevelUpdateMode getRowLevelUpdateMode() {
        return SupportsRowLevelUpdate.RowLevelUpdateMode.UPDATED_ROWS;
    }

    @Override
    public Optional<List<Column>> requiredColumns() {
        List<Column> columns = new ArrayList<>(assigned);
        columns.add(position(MetadataColumn.FILE_PATH));
        columns.add(position(MetadataColumn.ROW_INDEX));
        return Optional.of(columns);
    }

    private Column position(MetadataColumn wanted) {
        var type = TypeConversions.fromLogicalToDataType(wanted.type());
        List<Column> columns = declared.schema().getColumns();
        for (Column column : columns) {
            if (column instanceof Column.MetadataColumn metadata
                    && metadata.getMetadataKey().orElse(column.getName()).equals(wanted.key())
                    && column.getDataType().getLogicalType().copy(true).equals(wanted.type())) {
                return column;
            }
        }
        // To add a column, Flink puts a bare scan in the place of the one that computes the others.
        if (!columns.stream().allMatch(Column::isPhysical)) {
            throw declared.options()
                    .invalid(
                            "Flink cannot DELETE or UPDATE through computed or metadata columns"
                                    + " unless the rows' positions are declared too. Run the"
                                    + " statement on: CREATE TEMPORARY TABLE w (_file_path STRING"
                                    + " METADATA VIRTUAL, _row_index BIGINT METADATA VIRTUAL) LIKE"
                                    + " the_table.");
        }
        return Column.metadata("$deltaj" + wanted.key(), type, wanted.key(), true);
    }

    DeltaSink sink() {
        TableOptions options = declared.options();
        long version =
                versions.versionOf(options)
                        .orElseThrow(
                                () ->
                                        options.invalid(
                                                "DELETE and UPDATE need a batch scan of the table's"
                                                        + " latest version in the same statement."
                                                        + " Run it directly, without scan hints."));
        Snapshot read =
                DeltaLog.open(options.location(), options.storage())
                        .getSnapshotForVersionAsOf(version);
        RowType newValues =
                new RowType(
                        false,
                        assigned.stream()
                                // A factory may have retyped the columns that Flink knows.
                                .map(c -> declared.schema().getColumn(c.getName()).orElseThrow())
                                .map(
                                        c ->
                                                new RowType.RowField(
                                                        c.getName(),
                                                        c.getDataType().getLogicalType()))
                                .toList());
        ZoneId zone = DeltaTableSink.zoneOf(declared);
        if (!assigned.isEmpty()) {
            Constraints.checkTimeZone(
                    options.location(), read.getMetadata(), zone, read.getSchema().names());
        }
        return DeltaSink.builder(options.location().toString(), Types.toFlink(read.getSchema()))
                .options(options.asMap())
                .options(versions.propertiesOf(options))
                .schemaEvolution(DeltaOptions.SchemaEvolution.NONE)
                .autoCompact(false)
                .timeZone(zone)
                .writeMode(
                        RowLevelMode.of(
                                options,
                                read,
                                newValues,
                                versions.conditionOf(options).orElse(null)))
                .build();
    }
}
