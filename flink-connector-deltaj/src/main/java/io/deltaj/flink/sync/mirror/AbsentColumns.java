package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.action.Metadata;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.List;

/**
 * The columns that a source no longer has, where its events do not tell a rename. A column that
 * appears as another one vanishes may be that one, so its default is not what stored rows have.
 */
final class AbsentColumns {
    private static final Logger LOG = LoggerFactory.getLogger(AbsentColumns.class);

    /** Old and new schemas alternate while some partitions are behind. */
    private static final int NOTES_PER_BARRIER = 4;

    private final ProjectedTable table;
    private final OpenFiles files;
    private int notes;

    AbsentColumns(ProjectedTable table, OpenFiles files) {
        this.table = table;
        this.files = files;
    }

    /** Whether a schema lacks a column that was not known to be gone. */
    boolean mayRename(SourceSchema schema) {
        return schema.hidesRenames() && !known().containsAll(absentFrom(schema));
    }

    /** Stores which columns a schema lacks. Storing too few only costs a later default. */
    void follow(SourceSchema schema) throws IOException {
        if (!schema.hidesRenames()) {
            return;
        }
        List<String> known = known();
        List<String> absent = absentFrom(schema);
        if (!known.containsAll(absent) && ++notes > NOTES_PER_BARRIER) {
            absent = absent.stream().filter(known::contains).toList();
        }
        if (!known.containsAll(absent)) {
            LOG.warn(
                    "Table {} has the columns {}, which its source's events lack. A row that changes loses its values there",
                    table.ref(),
                    absent);
        }
        if (!absent.equals(known)) {
            files.alter(new Alteration.SetProperties(SyncProperties.ofAbsentColumns(absent)));
        }
    }

    void barrier() {
        notes = 0;
    }

    private List<String> known() {
        return SyncProperties.absentColumns(table.ref(), table.metadata());
    }

    /** Returns the columns that a source may now have under other names. */
    static List<String> maybeRenamed(Metadata table, SourceSchema schema) {
        if (schema.isInferred()) {
            // Such a schema keeps the fields that have vanished.
            return table.schema().names();
        }
        return schema.hidesRenames() ? absentFrom(table, schema) : List.of();
    }

    private List<String> absentFrom(SourceSchema schema) {
        return absentFrom(table.metadata(), schema);
    }

    private static List<String> absentFrom(Metadata table, SourceSchema schema) {
        NameIndex given = new NameIndex(schema.rowType().getFieldNames());
        return table.schema().names().stream()
                .filter(column -> given.of(column) < 0)
                .sorted()
                .toList();
    }
}
