package io.deltaj.flink.data.write;

import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How rows of one type become files of one table. Fields match columns by name, in any order and
 * letter case, and may be narrower. A column that the input lacks gets its static partition value,
 * its generated value, its default, or null.
 *
 * @param staticPartition the value of some partition columns by logical name, in the log's text
 *     form, where a timestamp without an offset is in UTC. If the input has the column too, a row
 *     with another value is refused
 * @param preservesRowIds whether files store row ids, if the table tracks rows
 * @param omitted input fields to treat as if the input lacked them, such as those that an INSERT's
 *     column list leaves out
 */
@Internal
public record WritePlan(
        FileSettings files,
        RowType inputType,
        Map<String, String> staticPartition,
        boolean preservesRowIds,
        List<String> omitted) {

    /** Plans new rows. Throws a {@code DeltaException} if rows of this type cannot be written. */
    public static WritePlan of(FileSettings files, RowType inputType) {
        return of(files, inputType, Map.of(), List.of());
    }

    public static WritePlan of(
            FileSettings files,
            RowType inputType,
            Map<String, String> staticPartition,
            List<String> omitted) {
        return new WritePlan(files, inputType, new LinkedHashMap<>(staticPartition), false, omitted)
                .validated();
    }

    /** Plans updated rows, which keep their row ids if the table tracks rows. */
    public static WritePlan ofUpdatedRows(
            FileSettings files, RowType inputType, List<String> omitted) {
        return new WritePlan(files, inputType, Map.of(), true, omitted).validated();
    }

    /** Plans a {@link ChangeWriter} for whole rows of the table, without checking constraints. */
    public static WritePlan ofStoredRows(FileSettings files) {
        return new WritePlan(
                files, TypeMapping.toFlink(files.metadata().schema()), Map.of(), false, List.of());
    }

    boolean omits(String field) {
        return omitted.stream().anyMatch(field::equalsIgnoreCase);
    }

    private WritePlan validated() {
        PartitionedWriter.validate(this, FileLayout.ofData(files, preservesRowIds));
        return this;
    }

    public Location root() {
        return files.root();
    }

    public Metadata metadata() {
        return files.metadata();
    }

    TableColumns columns() {
        return files.metadata().columns();
    }
}
