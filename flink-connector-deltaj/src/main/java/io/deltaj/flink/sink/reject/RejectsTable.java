package io.deltaj.flink.sink.reject;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;

/**
 * The location and the definition of {@code t$rejected}, which holds the rows that {@code t}
 * refused.
 */
@Internal
public final class RejectsTable {
    /** The subfolder of the {@link LateLedger}s. Vacuum leaves a hidden folder alone. */
    public static final String LEDGERS = "_late/";

    /**
     * The table of the events that a sink of many tables has rejected without a table of their own.
     */
    public static final String STRAYS = "deltaj_rejected";

    /** The property that such a sink gives each of its tables. */
    public static final String MIRROR_PROPERTY = "deltaj.sync.sources";

    /** The {@code row_kind} of an event that is kept as text. */
    public static final String UNREADABLE_KIND = "?";

    public static final StructType SCHEMA =
            StructType.of(
                    new StructField("rejected_at", PrimitiveType.TIMESTAMP, false),
                    new StructField("reason", PrimitiveType.STRING, false),
                    new StructField("row_kind", PrimitiveType.STRING, false),
                    new StructField("row_json", PrimitiveType.STRING, false));

    private RejectsTable() {}

    /** Returns the rejects of a table. They exist once a job has set out to reject rows. */
    public static TableRef of(TableRef table) {
        return table.movedTo(null, table.location().child(TableFolder.REJECTS));
    }

    /** Returns the metadata that the rejects are created with. */
    public static Metadata definition() {
        return Metadata.of(SCHEMA);
    }

    /** Opens the rejects of a table, and creates them if they are missing. */
    public static DeltaLog openOrCreate(TableRef table) {
        DeltaLog rejects = of(table).open();
        createIfMissing(rejects);
        return rejects;
    }

    /** Returns the latest snapshot of the rejects, after creating them if they are missing. */
    public static Snapshot createIfMissing(DeltaLog rejects) {
        Snapshot snapshot = rejects.update();
        if (snapshot.exists()) {
            return snapshot;
        }
        // Writers may have put their files in the folder already.
        TableFolder.reserve(rejects);
        TableFolder.createIfAbsent(rejects, RejectsTable::definition);
        TableFolder.release(rejects);
        return rejects.update().requireTable();
    }
}
