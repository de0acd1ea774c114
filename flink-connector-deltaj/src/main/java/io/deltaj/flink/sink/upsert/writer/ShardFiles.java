package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.data.rewrite.RowMove;
import io.deltaj.flink.sink.upsert.hint.Receipt;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.hint.TableChange;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The files that may have keys of one writer's shard: those of one version of the table, and those
 * of the writer's pending flushes, whose commits it has not seen yet. The rows that these flushes
 * replace count as deleted. Paths are decoded.
 *
 * <p>A pending flush may be forgotten at any time. The committer then searches its files by key.
 */
final class ShardFiles {
    private final HashRange shard;
    private final Map<String, IndexedFile> byPath = new LinkedHashMap<>();
    private final Map<Integer, IndexedFile> byNumber = new HashMap<>();
    private final List<PendingFlush> pending = new ArrayList<>();

    /** The files whose deletion vectors may differ from what this writer expects. */
    private final Set<String> changedByOthers = new LinkedHashSet<>();

    private KeyedTable table;
    private long version = -1;
    private int lastNumber;

    /** The pending flushes whose commits may do something else than the writer expects. */
    private final Set<Long> uncertain = new HashSet<>();

    /** Whether a flush that is not among the pending ones may still be uncommitted. */
    private boolean forgotAny;

    private record PendingFlush(long id, Set<String> files, RowSet replaced) {}

    ShardFiles(KeyedTable table, HashRange shard) {
        this.table = table;
        this.shard = shard;
    }

    /**
     * Catches up with a snapshot.
     *
     * @param current has the same {@linkplain KeyedTable#identity identity} as before
     * @return the commits that were read, which are none if the snapshot had to be listed
     */
    List<TableChange> advance(KeyedTable current, Snapshot snapshot) {
        table = current;
        Optional<List<TableChange>> changes =
                TableChange.between(
                        version,
                        snapshot.getVersion(),
                        next -> TableChange.read(table.log(), next));
        changes.ifPresentOrElse(all -> all.forEach(this::apply), () -> list(snapshot));
        version = snapshot.getVersion();

        for (String path : changedByOthers) {
            IndexedFile file = byPath.get(path);
            if (file != null && file.hasIndexedRows() && !file.setGone(goneFrom(file))) {
                remove(path);
                put(path, file.entry());
            }
        }
        changedByOthers.clear();
        return changes.orElse(List.of());
    }

    private void list(Snapshot snapshot) {
        Set<String> missing = new HashSet<>(byPath.keySet());
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            files.forEachRemaining(
                    file -> {
                        missing.remove(file.key().path());
                        put(file.key().path(), file);
                    });
        }
        missing.forEach(this::remove);
        // A listing does not tell which flushes are committed.
        forgotAny |= !pending.isEmpty();
        pending.clear();
        changedByOthers.addAll(byPath.keySet());
    }

    /** Notes that the writer has made flushes which this object does not know. */
    void forgetPending() {
        forgotAny = true;
    }

    /**
     * Whether these files show what the table will hold once the writer's flushes are committed.
     */
    boolean isCertain() {
        uncertain.retainAll(pendingFlushes());
        return !forgotAny && uncertain.isEmpty();
    }

    private void apply(TableChange change) {
        boolean asExpected = settlePending(change);
        change.moves().forEach(this::follow);
        for (String path : change.removedPaths()) {
            IndexedFile file = byPath.get(path);
            if (file != null && change.drops(file.entry())) {
                remove(path);
            }
        }
        change.added().forEach(this::put);
        if (!asExpected) {
            changedByOthers.addAll(change.added().keySet());
            if (change.moves().isEmpty()
                    && change.added().keySet().stream().anyMatch(byPath::containsKey)) {
                uncertain.addAll(pendingFlushes());
            }
        }
    }

    /**
     * Drops the pending flushes that a commit ends. Returns whether it did to this shard just what
     * they said.
     */
    private boolean settlePending(TableChange change) {
        Receipt receipt = change.receipt();
        if (receipt == null) {
            return false;
        }
        int settled = pending.size();
        while (settled > 0 && !receipt.flushIds().contains(pending.get(settled - 1).id())) {
            settled--;
        }
        // Flushes are committed in order. An earlier one is unnamed if its files were rewritten.
        List<PendingFlush> ended = pending.subList(0, settled);
        for (PendingFlush flush : ended) {
            flush.files().stream()
                    .filter(path -> !change.added().containsKey(path))
                    .forEach(this::remove);
            uncertain.remove(flush.id());
            if (!receipt.flushIds().contains(flush.id())
                    || receipt.outcome() == Receipt.Outcome.REDONE) {
                changedByOthers.addAll(byPath.keySet());
            }
        }
        ended.clear();
        // Without a shuffle, the other writers' flushes replace rows of this shard too.
        boolean shared = shard.equals(HashRange.ALL) && receipt.flushIds().size() > settled;
        return settled > 0 && receipt.outcome() == Receipt.Outcome.HINTED && !shared;
    }

    private void follow(RowMove move) {
        try {
            pending.replaceAll(
                    flush ->
                            new PendingFlush(
                                    flush.id(), flush.files(), flush.replaced().after(move)));
        } catch (DeltaException vectorWasVacuumed) {
            // The moved rows count as live. The committer notices if one is replaced twice.
        }
    }

    private void put(String path, AddFile entry) {
        IndexedFile known = byPath.get(path);
        if (known != null) {
            known.setEntry(table, entry);
        } else if (table.mayHold(entry, shard)) {
            register(IndexedFile.unread(nextNumber(), table, entry));
        }
    }

    private void register(IndexedFile file) {
        byPath.put(file.path(), file);
        byNumber.put(file.number(), file);
    }

    private void remove(String path) {
        IndexedFile file = byPath.remove(path);
        if (file != null) {
            byNumber.remove(file.number());
        }
    }

    /** A number is never used again, since the index still holds addresses with it. */
    private int nextNumber() {
        lastNumber = Math.incrementExact(lastNumber);
        return lastNumber;
    }

    /** Reads which rows of a file are deleted in the table or by a pending flush. */
    DeletionVector goneFrom(IndexedFile file) {
        DeletionVector gone =
                DeletionVectorReader.read(
                        table.log().storage(), table.log().root(), file.entry().deletionVector());
        pending.forEach(flush -> gone.addAll(flush.replaced().in(file.path())));
        return gone;
    }

    /** Adds a file that the writer has just written, before {@link #addPending}. */
    IndexedFile addWritten(FileVersion written) {
        IndexedFile file = IndexedFile.written(nextNumber(), table, written);
        register(file);
        return file;
    }

    /** Flushes are committed in order, so this one's commit also ends those that were forgotten. */
    void addPending(long flushId, Set<String> files, RowSet replaced, boolean certain) {
        if (forgotAny || !certain) {
            uncertain.add(flushId);
        }
        forgotAny = false;
        replaced.paths().forEach(path -> get(path).gone().addAll(replaced.in(path)));
        pending.add(new PendingFlush(flushId, files, replaced));
    }

    List<Long> pendingFlushes() {
        return pending.stream().map(PendingFlush::id).toList();
    }

    boolean isPending(String path) {
        return pending.stream().anyMatch(flush -> flush.files().contains(path));
    }

    Set<String> pendingFiles() {
        return pending.stream()
                .flatMap(flush -> flush.files().stream())
                .collect(Collectors.toSet());
    }

    IndexedFile get(String path) {
        return Objects.requireNonNull(byPath.get(path));
    }

    @Nullable IndexedFile withNumber(int number) {
        return byNumber.get(number);
    }

    Collection<IndexedFile> all() {
        return byPath.values();
    }
}
