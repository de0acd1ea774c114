package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.sink.reject.RejectWriter;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sink.reject.RowJson;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.log.json.Json;

import org.apache.flink.table.data.RowData;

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

    RowData asRejected(BadRowException cause) {
        return RejectWriter.rowOf(kind, json, cause);
    }
}
