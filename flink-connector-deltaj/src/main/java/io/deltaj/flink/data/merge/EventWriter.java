package io.deltaj.flink.data.merge;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.RowType;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Writes {@link EventFiles}. */
@Internal
public final class EventWriter implements Closeable {
    private final ChangeWriter writer;
    private final boolean hasNotes;
    private final GenericRowData noteField = new GenericRowData(1);
    private final JoinedRowData noted = new JoinedRowData();

    /** The note whose text is in {@link #noteField}. */
    private EventNote lastNote = EventNote.NONE;

    /** Takes the type of the rows, which has some or all of the table's columns. */
    public EventWriter(
            Storage storage,
            FileSettings table,
            MergeRule rule,
            RowType rowType,
            WriterResources resources) {
        FileSettings files =
                new FileSettings(
                        table.root(),
                        EventFiles.layoutOf(table.metadata(), rule),
                        table.protocol(),
                        table.compression(),
                        table.targetFileSize(),
                        List.of());
        RowType written = EventFiles.withNote(rowType, rule);
        this.hasNotes = rule.keeps();
        this.writer =
                ChangeWriter.open(
                        storage,
                        new WritePlan(files, written, Map.of(), false, List.of()),
                        resources);
    }

    /** The note is stored only if the rule {@linkplain MergeRule#keeps keeps} values. */
    public void write(RowData row, ChangeType type, EventNote note) throws IOException {
        if (hasNotes && !note.equals(lastNote)) {
            lastNote = note;
            noteField.setField(
                    0, note.equals(EventNote.NONE) ? null : StringData.fromString(note.text()));
        }
        writer.write(stored(row), type);
    }

    /** Throws the {@link BadRowException} that {@link #write} would throw, and writes nothing. */
    public void check(RowData row) {
        writer.check(stored(row));
    }

    private RowData stored(RowData row) {
        return hasNotes ? noted.replace(row, noteField) : row;
    }

    public List<AddCdcFile> flush() throws IOException {
        return writer.flush();
    }

    /** Discards the events since the last flush, and their files. */
    @Override
    public void close() throws IOException {
        writer.close();
    }
}
