package io.deltaj.flink.sync.mirror;

import io.deltaj.catalog.TableName;
import io.deltaj.common.BadRowException;
import io.deltaj.flink.sink.reject.RejectWriter;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sink.reject.RowJson;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.log.json.Json;

import org.apache.flink.table.data.RowData;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** How the rejected rows show an event. */
record EventText(String kind, String json) {
    private static final String DEFINITION = "DDL";

    static EventText of(SyncEvent event) {
        if (event instanceof SyncEvent.RowChange change) {
            return new EventText(
                    change.row().getRowKind().shortString(),
                    new RowJson(change.schema().rowType(), change.unchanged()).print(change.row()));
        } else if (event instanceof SyncEvent.Unreadable unreadable) {
            return new EventText(
                    RejectsTable.UNREADABLE_KIND, Json.write(new TreeMap<>(unreadable.input())));
        }
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("event", event.getClass().getSimpleName());
        json.put("table", String.valueOf(event.table()));
        SourcePosition position = TableEvents.positionOf(event);
        if (position != null) {
            json.put("millis", position.millis());
            json.put("offset", position.offset());
        }
        if (event instanceof SyncEvent.DefineTable define) {
            json.put("schema", define.schema().toString());
        } else if (event instanceof SyncEvent.RenameColumn rename) {
            json.put("column", rename.column());
            json.put("newName", rename.newName());
        } else if (event instanceof SyncEvent.DropColumn drop) {
            json.put("column", drop.column());
        }
        return new EventText(DEFINITION, Json.write(json));
    }

    /** Adds to an event's error where in the source the event is from. */
    static BadRowException withOrigin(BadRowException cause, SyncEvent event) {
        SourcePosition position = TableEvents.positionOf(event);
        String place =
                position == null
                        ? ""
                        : ", at position %s of its log (%s)"
                                .formatted(
                                        position.offset(), Instant.ofEpochMilli(position.millis()));
        return event.table() == null
                ? cause
                : cause.withAdvice("The event is from " + event.table() + place + ".");
    }

    /** Returns the offer to reject an event, which says how its table would then be wrong. */
    static String offerToReject(SyncEvent event) {
        String loss;
        if (event instanceof SyncEvent.TruncateTable || event instanceof SyncEvent.DropTable) {
            loss = "keeps rows that its source no longer has";
        } else if (event instanceof SyncEvent.RenameColumn) {
            loss = "keeps the stored values under the old name";
        } else if (event instanceof SyncEvent.DropColumn) {
            loss = "keeps the column and its values";
        } else {
            loss = "lacks this change, and differs from its source";
        }
        return "Under 'sink.on-bad-row' = 'reject' the job sets the event aside and goes on, but the table then "
                + loss
                + ".";
    }

    /** Like {@link #asRejected}, for the rejects of all tables, where the reason must name one. */
    RowData asStray(TableName table, BadRowException cause) {
        String named = String.valueOf(cause.getMessage()).replace(cause.table(), table.toString());
        return asRejected(
                BadRowException.of(RejectsTable.STRAYS, cause.reason(), cause.column())
                        .apply(named, null));
    }

    RowData asRejected(BadRowException cause) {
        return RejectWriter.rowOf(kind, json, cause);
    }
}
