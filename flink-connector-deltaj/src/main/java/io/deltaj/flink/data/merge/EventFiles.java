package io.deltaj.flink.data.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.apache.flink.table.types.logical.VarCharType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Files of input rows, in their order of arrival, that no commit ever names. They are change files
 * of the table as it would be without partitions and with every column nullable. So they hold
 * deletes and partial rows, and stay readable when a column is added, renamed or widened. Under a
 * rule that {@linkplain MergeRule#keeps keeps} values, a last column has each {@link EventNote}.
 */
@Internal
public final class EventFiles {
    private static final String NOTE = "_deltaj_event_note";

    private EventFiles() {}

    /** Takes an event, whose row is valid only during the call. */
    public interface Visitor {
        void accept(RowData row, ChangeType type, EventNote note) throws IOException;
    }

    /** Returns the definition that the table's columns follow in these files. */
    public static Metadata layoutOf(Metadata table) {
        return table.withSchema(nullable(table.schema())).withPartitionColumns(List.of());
    }

    static Metadata layoutOf(Metadata table, MergeRule rule) {
        Metadata layout = layoutOf(table);
        if (!rule.keeps()) {
            return layout;
        }
        StructField note = new StructField(NOTE, PrimitiveType.STRING, true);
        if (table.columns().isMapped()) {
            // No column that the table gains later can have this id.
            note =
                    note.withMetadata(FieldKeys.PHYSICAL_NAME, NOTE)
                            .withMetadata(FieldKeys.COLUMN_ID, (long) Integer.MAX_VALUE);
        }
        return layout.withSchema(layout.schema().add(note));
    }

    static RowType withNote(RowType rowType, MergeRule rule) {
        List<RowField> fields = new ArrayList<>(rowType.getFields());
        if (rule.keeps()) {
            fields.add(new RowField(NOTE, VarCharType.STRING_TYPE));
        }
        return new RowType(rowType.isNullable(), fields);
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

    /** Reads a flush's events in their order, as rows with some or all of the table's columns. */
    public static void read(
            Storage storage,
            Location root,
            Metadata table,
            RowType rowType,
            MergeRule rule,
            List<AddCdcFile> files,
            Visitor visitor)
            throws IOException {
        ReadPlan plan = ReadPlan.of(root, layoutOf(table, rule), withNote(rowType, rule));
        int noteField = rowType.getFieldCount();
        ProjectedRowData withoutNote =
                ProjectedRowData.from(IntStream.range(0, noteField).toArray());
        for (AddCdcFile file : files) {
            DataFileReader.forEachBatch(
                    storage,
                    plan,
                    FileSlice.of(file),
                    batch -> {
                        for (int i = 0; i < batch.size(); i++) {
                            RowData row = batch.row(i);
                            EventNote note =
                                    rule.keeps() && !row.isNullAt(noteField)
                                            ? EventNote.parse(row.getString(noteField).toString())
                                            : EventNote.NONE;
                            visitor.accept(
                                    rule.keeps() ? withoutNote.replaceRow(row) : row,
                                    batch.changeType(i),
                                    note);
                        }
                    });
        }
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
        MergeRule rule = input.rule();
        Metadata table = to.metadata();
        MarkFile marks = input.marks();
        try (EventWriter writer = new EventWriter(storage, to, rule, rowType, resources)) {
            Visitor copy =
                    (row, type, note) -> writer.write(row, type, note.translate(from, table));
            read(storage, to.root(), from, rowType, rule, input.decided(), copy);
            List<AddCdcFile> decided = writer.flush();
            read(storage, to.root(), from, rowType, rule, input.undecided(), copy);
            return new MergeInput(
                    input.flushId(),
                    rule.translate(from, table),
                    decided,
                    writer.flush(),
                    marks == null
                            ? null
                            : marks.withScope(rule.translateScope(marks.scope(), from, table)));
        }
    }
}
