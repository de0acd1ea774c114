package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.rewrite.RowMove;
import io.deltaj.flink.sink.upsert.hint.ChangePiece;
import io.deltaj.flink.sink.upsert.hint.Findings;
import io.deltaj.flink.sink.upsert.hint.Receipt;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.hint.TableChange;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;

import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * {@link Findings} after the commits that followed their version. Every live row with one of their
 * keys is among {@link #replaced} or in one of the {@link #unsearched} files, once their pending
 * flushes are committed. Some of the replaced rows may be deleted already.
 */
final class UpdatedFindings {
    private final KeyedTable table;
    private final Findings findings;
    private final Set<String> unsearched;
    private RowSet replaced;
    private List<ChangePiece> pieces;
    private boolean lostRows;

    private UpdatedFindings(KeyedTable table, Findings findings, Set<String> unsearched) {
        this.unsearched = unsearched;
        this.table = table;
        this.findings = findings;
        this.replaced = findings.replaced();
        this.pieces = findings.pieces();
    }

    /**
     * Brings a writer's findings to the version of the live files.
     *
     * @param earlierFlushes the ids of the flushes that come first in the same commit
     */
    static UpdatedFindings ofHint(
            KeyedTable table, Findings findings, CommittedFiles files, Set<Long> earlierFlushes) {
        return files.changesAfter(findings.version())
                .filter(changes -> werePending(findings, changes, earlierFlushes))
                .map(changes -> after(table, findings, changes))
                .orElseGet(
                        () ->
                                new UpdatedFindings(
                                        table,
                                        Findings.notSearched(table, findings.range()),
                                        files.paths()));
    }

    /** Takes all that has changed since the findings' version. */
    static UpdatedFindings after(KeyedTable table, Findings findings, List<TableChange> changes) {
        UpdatedFindings updated = new UpdatedFindings(table, findings, new LinkedHashSet<>());
        changes.forEach(updated::apply);
        return updated;
    }

    /**
     * The writer took the rows that its pending flushes replace for deleted. If one of them was
     * committed earlier than it thought, a RESTORE could have brought such rows back unseen. If one
     * was redone, they may never have left.
     */
    private static boolean werePending(
            Findings findings, List<TableChange> changes, Set<Long> earlierFlushes) {
        Set<Long> missing = new HashSet<>(findings.pendingFlushes());
        missing.removeIf(earlierFlushes::contains);
        for (TableChange change : changes) {
            Receipt receipt = change.receipt();
            if (receipt != null && receipt.outcome() != Receipt.Outcome.REDONE) {
                receipt.flushIds().forEach(missing::remove);
            }
        }
        return missing.isEmpty();
    }

    private void apply(TableChange change) {
        if (change.redefinesTable()) {
            pieces = List.of();
        }
        Set<String> searched = new HashSet<>();
        for (RowMove move : change.moves()) {
            if (Collections.disjoint(unsearched, move.inputs()) && follow(move)) {
                searched.addAll(move.outputs());
            }
        }
        change.added()
                .forEach(
                        (path, file) -> {
                            boolean wasPending =
                                    change.receipt() != null
                                            && findings.pendingFiles().contains(path);
                            if (!wasPending
                                    && !searched.contains(path)
                                    && change.gainsRows(file)
                                    && table.mayHold(file, findings.range())) {
                                unsearched.add(path);
                            }
                        });
    }

    /** Returns false if the rows' new positions cannot be worked out. */
    private boolean follow(RowMove move) {
        try {
            RowSet moved = replaced.after(move);
            pieces = pieces.stream().map(piece -> piece.after(move)).toList();
            lostRows |= moved.size() < replaced.size();
            replaced = moved;
            return true;
        } catch (DeltaException vectorWasVacuumed) {
            return false;
        }
    }

    /** Returns false if the findings were of no use, so that every file is unsearched. */
    boolean holds() {
        return findings.version() != Findings.NOT_SEARCHED;
    }

    /** Returns the paths of the files to search by key. Some may have left the table. */
    Set<String> unsearched() {
        return unsearched;
    }

    /** Whether a rewrite has dropped some of the rows, because they were deleted before it. */
    boolean lostRows() {
        return lostRows;
    }

    RowSet replaced() {
        return replaced;
    }

    /** Returns the change files that were written for the table's definition. Some may be stale. */
    List<ChangePiece> pieces() {
        return pieces;
    }
}
