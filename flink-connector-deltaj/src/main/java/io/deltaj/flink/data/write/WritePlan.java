package io.deltaj.flink.data.write;

import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * How rows of one type become files of one table. Fields match columns by name, in any order and
 * letter case, and may be narrower. A column that the input lacks gets its static partition value,
 * its generated value, its default, or null.
 *
 * @param staticPartition the value of some partition columns by logical name, spelt as in the log.
 *     Where the input has the column too, a row with another value is refused
 * @param rowIds whether files get the columns that preserve row ids, if the table tracks rows
 * @param regenerate whether generated columns are computed even if the input has them
 */
@Internal
public record WritePlan(
        FileSettings files,
        RowType inputType,
        Map<String, String> staticPartition,
        boolean rowIds,
        boolean regenerate)
        implements Serializable {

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
        WritePlan plan =
                new WritePlan(
                        FileSettings.of(root, metadata, protocol),
                        inputType,
                        new LinkedHashMap<>(staticPartition),
                        false,
                        false);
        PartitionedWriter.validate(plan, FileLayout.ofData(plan.files, false));
        return plan;
    }

    /** Takes the codec and the target file size from the options. */
    public WritePlan withOptions(TableOptions options) {
        return withFiles(files.withOptions(options));
    }

    public WritePlan withTargetFileSize(long bytes) {
        return withFiles(files.withTargetFileSize(bytes));
    }

    private WritePlan withFiles(FileSettings other) {
        return new WritePlan(other, inputType, staticPartition, rowIds, regenerate);
    }

    /** For rows that are copied or updated, written with their id and commit version. */
    public WritePlan preservingRowIds() {
        return new WritePlan(files, inputType, staticPartition, true, regenerate);
    }

    /** For updated rows, whose generated columns are out of date. */
    public WritePlan regeneratingColumns() {
        return new WritePlan(files, inputType, staticPartition, rowIds, true);
    }

    public Location root() {
        return files.root();
    }

    public Metadata metadata() {
        return files.metadata();
    }

    public Protocol protocol() {
        return files.protocol();
    }
}
