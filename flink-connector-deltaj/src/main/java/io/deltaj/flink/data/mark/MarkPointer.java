package io.deltaj.flink.data.mark;

import io.deltaj.common.Internal;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.feature.TableProperty;

import java.util.List;

/**
 * The two {@code txn} actions by which a table names its {@link MarkList}. Every engine keeps them
 * in its checkpoints, and they need no table feature. Their ids end in the table's id, so a clone
 * that copies them starts without marks.
 *
 * @param list the list's id, or {@link #NONE}
 * @param checked the table version up to which no commit has voided that list
 */
@Internal
public record MarkPointer(long list, long checked) {
    static final long NONE = 0;

    private static final String LIST = "deltaj.order.v1.list:";
    private static final String CHECKED = "deltaj.order.v1.checked:";

    static MarkPointer in(Snapshot table) {
        String id = table.exists() ? table.getMetadata().id() : "";
        return new MarkPointer(
                table.txnVersion(LIST + id).orElse(NONE),
                table.txnVersion(CHECKED + id).orElse(-1));
    }

    /** Returns what a commit must add to forget all deletes, which is nothing if there are none. */
    public static List<SetTransaction> forget(Snapshot table) {
        return in(table).list == NONE
                ? List.of()
                : List.of(SetTransaction.of(LIST + table.getMetadata().id(), NONE));
    }

    /**
     * Returns the actions, dated late enough to outlast the list if the table lets such actions
     * expire.
     */
    List<SetTransaction> toActions(Metadata table, long now, long expires) {
        long updated =
                TableProperty.SET_TRANSACTION_RETENTION
                        .get(table)
                        .map(retention -> Math.max(now, expires - retention.toMillis()))
                        .orElse(now);
        return List.of(
                new SetTransaction(LIST + table.id(), list, updated),
                new SetTransaction(CHECKED + table.id(), checked, updated));
    }
}
