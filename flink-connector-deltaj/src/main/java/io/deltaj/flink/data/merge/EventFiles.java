package io.deltaj.flink.data.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Storage;

import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Files of input rows, in their order of arrival, that no commit ever names. They are change files
 * of the table as it would be without partitions and with every column nullable. So they hold
 * deletes and partial rows, and stay readable when a column is added, renamed or widened.
 */
@Internal
public final class EventFiles {
    private EventFiles() {}

    /** Returns the definition that these files follow. */
    public static Metadata layoutOf(Metadata table) {
        return table.withSchema(nullable(table.schema())).withPartitionColumns(List.of());
    }

    /** Returns the type of their rows: all of the table's columns, each nullable. */
    public static RowType rowType(Metadata table) {
        return TypeMapping.toFlink(nullable(table.schema()));
    }

    private static StructType nullable(StructType schema) {
        List<StructField> columns = new ArrayList<>();
        for (StructField column : schema.fields()) {
            Map<String, Object> metadata = new LinkedHashMap<>(column.metadata());
            metadata.remove(FieldKeys.CURRENT_DEFAULT);
            metadata.remove(FieldKeys.GENERATION_EXPRESSION);
            columns.add(column.withNullable(true).withMetadata(metadata));
        }
        return new StructType(columns);
    }

    /** Opens a writer for rows of a type that has some or all of the table's columns. */
    public static ChangeWriter open(
            Storage storage, FileSettings table, RowType rowType, WriterResources resources) {
        FileSettings files =
                new FileSettings(
                        table.root(),
                        layoutOf(table.metadata()),
                        table.protocol(),
                        table.compression(),
                        table.targetFileSize(),
                        List.of());
        return ChangeWriter.open(
                storage, new WritePlan(files, rowType, Map.of(), false, List.of()), resources);
    }

    /** Returns a file as if it were a data file under {@link #layoutOf}, for reading its keys. */
    public static AddFile asDataFile(AddCdcFile file) {
        return AddFile.of(file.path(), Map.of(), file.size(), 0);
    }

    /**
     * Copies events into files for another definition of the table, matching columns by name.
     *
     * @param supplied the columns that the events have values for
     */
    public static MergeInput rewrite(
            Storage storage,
            MergeInput input,
            Metadata from,
            StructType supplied,
            FileSettings to,
            WriterResources resources)
            throws IOException {
        RowType rowType = TypeMapping.toFlink(nullable(supplied));
        ReadPlan plan = ReadPlan.of(to.root(), layoutOf(from), rowType);
        MarkFile marks = input.marks();
        try (ChangeWriter writer = open(storage, to, rowType, resources)) {
            return new MergeInput(
                    input.flushId(),
                    input.rule().translate(from, to.metadata()),
                    copy(storage, input.decided(), plan, writer),
                    copy(storage, input.undecided(), plan, writer),
                    marks == null
                            ? null
                            : marks.withScope(
                                    input.rule()
                                            .translateScope(marks.scope(), from, to.metadata())));
        }
    }

    private static List<AddCdcFile> copy(
            Storage storage, List<AddCdcFile> files, ReadPlan plan, ChangeWriter writer)
            throws IOException {
        for (AddCdcFile file : files) {
            DataFileReader.forEachBatch(
                    storage,
                    plan,
                    FileSlice.of(file),
                    batch -> {
                        for (int i = 0; i < batch.size(); i++) {
                            writer.write(batch.row(i), batch.changeType(i));
                        }
                    });
        }
        return writer.flush();
    }
}
