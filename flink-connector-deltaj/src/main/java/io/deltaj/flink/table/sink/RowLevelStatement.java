package io.deltaj.flink.table.sink;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.rowlevel.RowLevelMode;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.flink.table.statement.RowLevelScans;
import io.deltaj.log.Snapshot;
import io.deltaj.log.feature.Constraints;

import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelDelete;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelUpdate;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.utils.TypeConversions;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Asks Flink for the matching rows of a DELETE or UPDATE: their new values and their positions.
 * Asking for the remaining rows instead would lose those whose condition is NULL.
 *
 * @param assigned the columns that an UPDATE sets; none for a DELETE
 */
record RowLevelStatement(SqlTable declared, List<Column> assigned, RowLevelScans scans)
        implements SupportsRowLevelDelete.RowLevelDeleteInfo,
                SupportsRowLevelUpdate.RowLevelUpdateInfo {

    RowLevelStatement {
        for (Column column : assigned) {
            if (!column.isPhysical()) {
                throw declared.options()
                        .invalid("UPDATE cannot set `%s`, which is not stored", column.getName())
                        .remedy("Leave it out");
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
            if (TableConverter.reads(column, wanted)
                    && column.getDataType().getLogicalType().copy(true).equals(wanted.type())) {
                return column;
            }
        }
        // To add a metadata column, Flink replaces the scan with a bare one, which loses the
        // declared computed and metadata columns.
        if (!columns.stream().allMatch(Column::isPhysical)) {
            throw declared.options()
                    .invalid(
                            "Flink cannot DELETE or UPDATE through computed or metadata columns unless the rows' positions are declared too")
                    .remedy(
                            "Run the statement on: CREATE TEMPORARY TABLE w (_file_path STRING METADATA VIRTUAL, _row_index BIGINT METADATA VIRTUAL) LIKE the_table");
        }
        return Column.metadata("$deltaj" + wanted.key(), type, wanted.key(), true);
    }

    DeltaSink sink() {
        TableOptions options = declared.options();
        long version =
                scans.versionOf(options)
                        .orElseThrow(
                                () ->
                                        options.invalid(
                                                        "DELETE and UPDATE need a batch scan of the table's latest version in the same statement")
                                                .remedy("Run it directly, without scan hints"));
        Snapshot read = options.table().open().getSnapshotForVersionAsOf(version);
        RowType table = declared.rowType();
        RowType newValues =
                new RowType(
                        false,
                        assigned.stream()
                                .map(Column::getName)
                                .map(
                                        name ->
                                                new RowType.RowField(
                                                        name,
                                                        table.getTypeAt(table.getFieldIndex(name))))
                                .toList());
        ZoneId zone = declared.zone();
        if (!assigned.isEmpty()) {
            Constraints.checkTimeZone(
                    options.table().location(), read.getMetadata(), zone, read.getSchema().names());
        }
        // A rejected new value would leave its row deleted, so a bad one must fail the statement.
        Map<String, String> withoutRules = new HashMap<>(options.asMap());
        withoutRules.keySet().removeAll(RuleOptions.KEYS);
        return DeltaSink.builder(options.table(), TypeMapping.toFlink(read.getSchema()))
                .options(withoutRules)
                .options(scans.propertiesOf(options))
                .schemaEvolution(DeltaOptions.SchemaEvolution.NONE)
                .autoCompact(false)
                .timeZone(zone)
                .writeMode(
                        RowLevelMode.of(
                                options, read, newValues, scans.conditionOf(options).orElse(null)))
                .build();
    }
}
