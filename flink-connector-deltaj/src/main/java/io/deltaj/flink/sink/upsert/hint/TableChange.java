package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.data.rewrite.RowMove;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.RemoveFile;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;

/** What one commit, or several taken as one, did to a table's files. Paths are decoded. */
@Internal
public final class TableChange {
    // Beyond these it is faster, and takes less heap, to start over from the snapshot.
    private static final int MAX_COMMITS = 500;
    private static final int MAX_FILE_ACTIONS = 100_000;

    /** This many commits are read whatever their size, since there are that many in normal work. */
    private static final int FEW_COMMITS = 4;

    private static final Set<ActionKind> KINDS =
            EnumSet.of(
                    ActionKind.COMMIT_INFO,
                    ActionKind.METADATA,
                    ActionKind.PROTOCOL,
                    ActionKind.ADD,
                    ActionKind.REMOVE,
                    ActionKind.CDC);

    private final DeltaLog log;
    private final Map<String, AddFile> added = new LinkedHashMap<>();
    private final Map<String, RemoveFile> removed = new LinkedHashMap<>();
    private final Map<String, Boolean> restored = new HashMap<>();
    private List<RowMove> moves = List.of();
    private @Nullable Receipt receipt;
    private boolean redefinesTable;
    private boolean hasChangeFiles;

    private TableChange(DeltaLog log) {
        this.log = log;
    }

    /** Returns nothing if the commit has left the log. */
    public static Optional<TableChange> read(DeltaLog log, long version) {
        return log.readCommit(version).map(commit -> new TableChange(log).parse(commit));
    }

    /**
     * Returns the net change of files up to a snapshot, for commits that cannot be replayed. It
     * says nothing about receipts, moves or the table's definition.
     *
     * @param before the earlier entries by path, which this method consumes
     */
    public static TableChange upTo(DeltaLog log, Snapshot snapshot, Map<String, AddFile> before) {
        TableChange change = new TableChange(log);
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            files.forEachRemaining(
                    file -> {
                        String path = file.key().path();
                        if (!before.remove(path, file)) {
                            change.added.put(path, file);
                        }
                    });
        }
        before.forEach((path, file) -> change.removed.put(path, file.remove(0, true)));
        return change;
    }

    /**
     * Returns the commits after one version up to another, or nothing if they are too many or one
     * is missing.
     */
    public static Optional<List<TableChange>> between(
            long from, long to, LongFunction<Optional<TableChange>> reader) {
        if (from < 0 || from > to || to - from > MAX_COMMITS) {
            return Optional.empty();
        }
        List<TableChange> changes = new ArrayList<>();
        long actions = 0;
        for (long version = from + 1; version <= to; version++) {
            if (changes.size() >= FEW_COMMITS && actions > MAX_FILE_ACTIONS) {
                return Optional.empty();
            }
            Optional<TableChange> change = reader.apply(version);
            if (change.isEmpty()) {
                return Optional.empty();
            }
            changes.add(change.get());
            actions += change.get().added.size() + change.get().removed.size();
        }
        return Optional.of(changes);
    }

    private TableChange parse(VersionLog commit) {
        CommitInfo info = new CommitInfo(Map.of());
        List<AddFile> adds = new ArrayList<>();
        List<RemoveFile> removes = new ArrayList<>();
        try (CloseableIterator<Action> actions = commit.actions(KINDS)) {
            while (actions.hasNext()) {
                Action action = actions.next();
                if (action instanceof AddFile add) {
                    adds.add(add);
                    added.put(add.key().path(), add);
                } else if (action instanceof RemoveFile remove) {
                    removes.add(remove);
                    removed.put(remove.key().path(), remove);
                } else if (action instanceof CommitInfo found) {
                    info = found;
                } else if (action instanceof AddCdcFile) {
                    hasChangeFiles = true;
                } else {
                    redefinesTable = true;
                }
            }
        }
        receipt = Receipt.in(info);
        moves = RowMove.in(log, info, adds, removes);
        return this;
    }

    /** Returns the files that are new or have a new entry. */
    public Map<String, AddFile> added() {
        return added;
    }

    /** Returns the paths of the removed entries, of which some are added again. */
    public Set<String> removedPaths() {
        return removed.keySet();
    }

    /** Whether the commit takes the file with this entry out of the table. */
    public boolean drops(AddFile entry) {
        String path = entry.key().path();
        RemoveFile remove = removed.get(path);
        return remove != null && remove.key().equals(entry.key()) && !added.containsKey(path);
    }

    /** Whether one of the {@link #added} files may have a live row that it lacked before. */
    public boolean gainsRows(AddFile add) {
        RemoveFile before = removed.get(add.key().path());
        return before == null
                || (receipt == null
                        && restored.computeIfAbsent(
                                add.key().path(), path -> restoresRows(before, add)));
    }

    private boolean restoresRows(RemoveFile before, AddFile after) {
        try {
            return new FileVersion(log, after)
                    .restoresRowsOf(
                            new FileVersion(
                                    log, after.withDeletionVector(before.deletionVector())));
        } catch (DeltaException vectorWasVacuumed) {
            return true;
        }
    }

    public List<RowMove> moves() {
        return moves;
    }

    /** Returns null unless a deltaj sink made the commit as an upsert. */
    public @Nullable Receipt receipt() {
        return receipt;
    }

    /** Whether the commit has metadata or a protocol. */
    public boolean redefinesTable() {
        return redefinesTable;
    }

    public boolean hasChangeFiles() {
        return hasChangeFiles;
    }
}
