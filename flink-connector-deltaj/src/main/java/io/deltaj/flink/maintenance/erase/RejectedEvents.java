package io.deltaj.flink.maintenance.erase;

import io.deltaj.flink.directory.TableDirectory;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.log.Snapshot;

import java.util.ArrayList;
import java.util.List;

/**
 * Reports the events that a sink of many tables has set aside, and that may hold a mirror's erased
 * rows. It deletes none, because it can only guess.
 */
final class RejectedEvents {
    private final Target mirror;
    private final FilterMatcher filter;

    RejectedEvents(Target mirror, FilterMatcher filter) {
        this.mirror = mirror;
        this.filter = filter;
    }

    List<String> holders() throws Exception {
        List<String> holders = new ArrayList<>();
        if (!mirror.update()
                .getMetadata()
                .configuration()
                .containsKey(RejectsTable.MIRROR_PROPERTY)) {
            return holders;
        }
        TableRef table = mirror.options.table();
        report(RejectsTable.of(table), true, holders);
        if (table.link() != null) {
            // Only the job knows its default database.
            TableDirectory catalog =
                    new TableDirectory(table.link().metastore(), table.storageSettings());
            for (TableRef strays : catalog.tablesEverywhere(RejectsTable.STRAYS)) {
                report(strays, false, holders);
            }
        }
        return holders;
    }

    private void report(TableRef events, boolean onlyUnreadable, List<String> holders)
            throws Exception {
        Snapshot latest = events.open().update();
        if (!latest.exists()
                || !latest.getSchema().names().containsAll(RejectsTable.SCHEMA.names())) {
            return;
        }
        FileSearch search =
                new FileSearch(
                        mirror.environment,
                        events,
                        latest.getMetadata(),
                        new MentionMatcher(filter, onlyUnreadable));
        long count = FileSearch.count(search.liveIn(latest));
        if (count > 0) {
            holders.add(
                    "%d rejected events in %s have a value of the filter in their text. Check them, and erase them there with a filter on row_json."
                            .formatted(count, events.location()));
        }
    }
}
