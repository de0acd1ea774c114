package io.deltaj.flink.sync.alter;

import io.deltaj.common.Iterators;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.mark.MarkPointer;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sink.rowlevel.TableUpdate;
import io.deltaj.flink.sink.rowlevel.WholeFileDeletion;
import io.deltaj.flink.sink.upsert.UniqueKeyCheck;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.ColumnEdits;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.partition.TableZone;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.Preconditions;

import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;

/**
 * One attempt to commit alterations as exactly the version after a snapshot. The caller adds its
 * identity to the actions, and commits them with the transaction, which has the new metadata.
 */
@Internal
public record AlterationCommit(Transaction transaction, List<Action> actions, Operation operation) {
    private static final int MAX_ATTEMPTS = 1000;

    /**
     * Writes the files that the commit needs. For a drop it also empties the table's rejects, so it
     * must be called only for alterations that the table does not have yet.
     *
     * @param zone the time zone of timestamp partition values that have no offset
     * @param alterations one, or several that {@linkplain AlteredMetadata#canShareCommit can share}
     */
    public static AlterationCommit prepare(
            TableOptions options,
            DeltaLog log,
            WriterResources resources,
            ZoneId zone,
            Snapshot snapshot,
            List<Alteration> alterations)
            throws IOException {
        Preconditions.checkArgument(
                alterations.size() == 1
                        || alterations.stream().allMatch(AlteredMetadata::canShareCommit),
                "These alterations need commits of their own.");
        Metadata metadata = snapshot.getMetadata();
        List<Operation> steps = new ArrayList<>();
        for (Alteration alteration : alterations) {
            Metadata before = metadata;
            metadata = AlteredMetadata.apply(options.table(), before, alteration);
            steps.add(AlterationNames.of(alteration, before, metadata));
        }
        Transaction transaction = Transaction.start(log, snapshot).forbidRebase().addsNoNewRows();
        if (!metadata.equals(snapshot.getMetadata())) {
            transaction.updateMetadata(metadata);
        }
        AlterationCommit plain =
                new AlterationCommit(transaction, List.of(), ColumnEdits.summary(steps));
        Alteration first = alterations.get(0);
        if (first instanceof Alteration.Extend extend && AlteredMetadata.changesRows(extend)) {
            FileSettings files =
                    FileSettings.of(
                            options, snapshot, transaction.metadata(), transaction.protocol());
            return plain.filling(
                    new TableUpdate(options, log.storage(), files, resources, zone),
                    Fill.of(extend));
        } else if (AlteredMetadata.changesRows(first)) {
            return plain.emptying(options.table(), log, first);
        } else if (first instanceof Alteration.Remove) {
            ColumnEdits.checkClustering(options.table().toString(), snapshot, metadata);
        } else if (first instanceof Alteration.SetKey key
                && !metadata.equals(snapshot.getMetadata())) {
            transaction.readWholeTable();
            UniqueKeyCheck.run(
                    log,
                    snapshot,
                    TableZone.seenFrom(zone, metadata),
                    new PrimaryKey(key.columns()));
        }
        return plain;
    }

    /** All rows get the values, also in a column that another engine has added meanwhile. */
    private AlterationCommit filling(TableUpdate update, Fill fill) throws IOException {
        CommitContent content =
                update.run(readFiles(transaction), fill.rowType(), fill.values(), operation);
        return new AlterationCommit(
                transaction.preservesRowIds(), List.copyOf(content.actions()), content.operation());
    }

    private AlterationCommit emptying(TableRef table, DeltaLog log, Alteration alteration)
            throws IOException {
        Snapshot snapshot = transaction.snapshot();
        CommitContent removal = WholeFileDeletion.of(readFiles(transaction), operation);
        List<Action> all = new ArrayList<>(removal.actions());
        all.addAll(MarkPointer.forget(snapshot));
        if (!(alteration instanceof Alteration.Truncate)) {
            all.addAll(SyncProperties.forgetRows(snapshot));
        }
        if (alteration instanceof Alteration.Drop) {
            emptyRejects(table);
            // Once this commit shows, the folder may be deleted. Nothing may arrive there later.
            log.awaitMaintenance();
            transaction.skipUpkeep();
        }
        return new AlterationCommit(transaction, all, removal.operation());
    }

    /**
     * The rejects' log stays, because it has the sink's identity, and the writer may have put the
     * next table's rejects in its folder already.
     */
    private static void emptyRejects(TableRef table) throws IOException {
        DeltaLog rejects = RejectsTable.of(table).open();
        CommitRetry.runAskingForTurns(
                MAX_ATTEMPTS,
                conflict -> conflict,
                retry -> {
                    Snapshot snapshot = rejects.update();
                    if (snapshot.exists()) {
                        Transaction truncate =
                                Transaction.start(rejects, snapshot).forbidRebase().skipUpkeep();
                        CommitContent removal =
                                WholeFileDeletion.of(readFiles(truncate), Operation.of("TRUNCATE"));
                        if (!removal.actions().isEmpty()) {
                            retry.commit(truncate, removal.actions(), removal.operation());
                        }
                    }
                    return true;
                });
    }

    /** Of each file's statistics, only the row count is held. */
    private static List<AddFile> readFiles(Transaction transaction) {
        transaction.readWholeTable();
        return Iterators.map(transaction.snapshot().scan(), Bin::slim).toList();
    }
}
