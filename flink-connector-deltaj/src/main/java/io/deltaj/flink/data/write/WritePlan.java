package io.deltaj.flink.data.write;

import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.type.Types;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How rows of one type become files of one table. Fields match columns by name, in any order and
 * letter case, and may be narrower. A column that the input lacks gets its static partition value,
 * its generated value, its default, or null.
 *
 * @param staticPartition the value of some partition columns by logical name, spelt as in the log.
 *     Where the input has the column too, a row with another value is refused
 * @param rowIds whether files get the columns that preserve row ids, if the table tracks rows
 * @param omitted input fields to treat as if the input lacked them
 */
@Internal
public record WritePlan(
        FileSettings files,
        RowType inputType,
        Map<String, String> staticPartition,
        boolean rowIds,
        List<String> omitted)
        implements Serializable {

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

    /** Plans a {@link ChangeWriter} for whole rows of the table, to which no rule applies. */
    public static WritePlan ofStoredRows(FileSettings files) {
        return new WritePlan(
                files, Types.toFlink(files.metadata().schema()), Map.of(), false, List.of());
    }

    /** Makes a plan, or throws a {@code DeltaException} if such rows cannot be written. */
    public static WritePlan of(
            Location root, Metadata metadata, Protocol protocol, RowType inputType) {
        return of(root, metadata, protocol, inputType, Map.of());
    }

    public static WritePlan of(
            Location root,
            Metadata metadata,
            Protocol protocol,
            RowType inputType,
            Map<String, String> staticPartition) {
        return new WritePlan(
                        FileSettings.of(root, metadata, protocol),
                        inputType,
                        new LinkedHashMap<>(staticPartition),
                        false,
                        List.of())
                .validated();
    }

    /** Plans a {@link ChangeWriter} for whole rows of the table, to which no rule applies. */
    public static WritePlan ofStoredRows(Location root, Metadata metadata, Protocol protocol) {
        return new WritePlan(
                FileSettings.of(root, metadata, protocol),
                Types.toFlink(metadata.schema()),
                Map.of(),
                false,
                List.of());
    }

    /** Takes the codec and the target file size from the options. */
    public WritePlan withOptions(TableOptions options) {
        return withFiles(files.withOptions(options));
    }

    /** Keeps statistics of the table's clustering columns, whatever its properties say. */
    public WritePlan withClustering(Snapshot table) {
        return withFiles(files.withClustering(table));
    }

    public WritePlan withTargetFileSize(long bytes) {
        return withFiles(files.withTargetFileSize(bytes));
    }

    private WritePlan withFiles(FileSettings other) {
        return new WritePlan(other, inputType, staticPartition, rowIds, omitted);
    }

    /** For rows that are copied or updated, written with their id and commit version. */
    public WritePlan preservingRowIds() {
        return new WritePlan(files, inputType, staticPartition, true, omitted);
    }

    /** For fields that are only padding, such as those that an INSERT's column list leaves out. */
    public WritePlan omitting(List<String> fields) {
        List<String> all = Stream.concat(omitted.stream(), fields.stream()).toList();
        return new WritePlan(files, inputType, staticPartition, rowIds, all).validated();
    }

    boolean omits(String field) {
        return omitted.stream().anyMatch(field::equalsIgnoreCase);
    }

    private WritePlan validated() {
        PartitionedWriter.validate(this, FileLayout.ofData(files, rowIds));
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
