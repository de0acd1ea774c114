package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.upsert.hint.ChangePiece;
import io.deltaj.flink.sink.upsert.hint.Findings;
import io.deltaj.flink.sink.upsert.hint.HintCodec;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.hint.TableChange;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One commit's flushes, through all attempts to commit them. The first attempt merges the writers'
 * findings, and each later one starts from those of the attempt before. Keys are searched only in
 * the files that have gained rows since.
 *
 * <p>After a method has failed, it must be closed.
 */
final class PendingCommit implements Closeable {
    private final List<WriteResult.Upserted> flushes;
    private final String keyIdentity;
    private final StagedKeys keys;
    private final FlushOverlaps overlaps;

    /** The flushes' data files, by decoded path. */
    private final Map<String, FileVersion> newFiles = new LinkedHashMap<>();

    /** What each flush's writer found. */
    private final List<Findings> hinted = new ArrayList<>();

    /** The flushes whose keys must be read because nothing is known about them. */
    private final BitSet unhinted = new BitSet();

    /** The new rows that a later flush replaces, as far as the hints tell. */
    private final RowSet superseded = new RowSet();

    private @Nullable Findings lastAttempt;

    /**
     * What the commit does to one snapshot.
     *
     * @param replaced the live rows that leave the table
     * @param superseded the rows of the new files that never enter it
     * @param pieces change files, of which some may be stale
     */
    record Resolved(
            RowSet replaced, RowSet superseded, List<ChangePiece> pieces, Surprises surprises) {}

    PendingCommit(
            KeyedTable table, KeyHasher hasher, List<WriteResult.Upserted> flushes, Path directory)
            throws IOException {
        this.flushes = flushes;
        this.keyIdentity = table.identity();
        for (WriteResult.Upserted flush : flushes) {
            flush.files()
                    .forEach(
                            file ->
                                    newFiles.put(
                                            file.key().path(), new FileVersion(table.log(), file)));
            Optional<Findings> findings =
                    Optional.ofNullable(flush.hint())
                            .flatMap(hint -> HintCodec.unpack(table.log(), hint))
                            .filter(found -> found.keyIdentity().equals(keyIdentity));
            unhinted.set(hinted.size(), findings.isEmpty());
            hinted.add(findings.orElseGet(() -> Findings.notSearched(table, HashRange.ALL)));
        }
        this.overlaps = new FlushOverlaps(flushes, hinted);
        this.keys = new StagedKeys(table, hasher, flushes, directory);
    }

    /** Whether this stages the same flushes, under a definition that gives files the same keys. */
    boolean isFor(KeyedTable table, List<WriteResult.Upserted> others) {
        return keyIdentity.equals(table.identity()) && flushes.equals(others);
    }

    /**
     * Finds what the flushes replace among the live files.
     *
     * @param changes what has happened to those files since the last attempt, if there was one
     */
    Resolved resolve(KeyedTable table, CommittedFiles files, List<TableChange> changes)
            throws IOException {
        RowSet found = new RowSet();
        List<ChangePiece> pieces = new ArrayList<>();
        Set<String> unsearched = new LinkedHashSet<>();
        List<UpdatedFindings> updated =
                lastAttempt == null
                        ? updateHints(table, files)
                        : List.of(UpdatedFindings.after(table, lastAttempt, changes));
        for (UpdatedFindings findings : updated) {
            found.addAll(findings.replaced());
            pieces.addAll(findings.pieces());
            unsearched.addAll(findings.unsearched());
        }
        if (lastAttempt == null) {
            newFiles.keySet().forEach(path -> superseded.addAll(path, found.in(path)));
            keys.read(table, overlaps.unrelated(unhinted));
        }

        List<FileVersion> candidates = new ArrayList<>();
        unsearched.stream().map(files::get).filter(Objects::nonNull).forEach(candidates::add);
        RowCollector searched = new RowCollector();
        for (FileVersion file : readKeysFor(table, candidates)) {
            keys.keys().findIn(table, file, (path, row, operation) -> searched.add(path, row));
        }
        superseded.addAll(keys.superseded());
        RowSet live = stillLive(found, files);
        RowSet vanished = found.without(live).without(superseded);
        boolean unhinted = !overlaps.hintsAreComplete();
        Surprises surprises =
                new Surprises(
                        searched.rows(),
                        unhinted ? new RowSet() : searched.rows().without(found),
                        vanished,
                        updated.stream().anyMatch(UpdatedFindings::lostRows)
                                || !files.paths().containsAll(vanished.paths()),
                        unhinted);
        live.addAll(searched.rows());
        return new Resolved(live, superseded, pieces, surprises);
    }

    private List<UpdatedFindings> updateHints(KeyedTable table, CommittedFiles files) {
        List<UpdatedFindings> updated = new ArrayList<>();
        Set<Long> earlier = new HashSet<>();
        for (int i = 0; i < flushes.size(); i++) {
            UpdatedFindings findings = UpdatedFindings.ofHint(table, hinted.get(i), files, earlier);
            if (!findings.holds()) {
                hinted.set(i, Findings.notSearched(table, hinted.get(i).range()));
            }
            updated.add(findings);
            Optional.ofNullable(flushes.get(i).hint())
                    .ifPresent(hint -> earlier.add(hint.flushId()));
        }
        return updated;
    }

    /** Whether one key may be in several flushes, as after an aborted checkpoint. */
    boolean flushesOverlap() {
        return overlaps.any();
    }

    /**
     * Reads the keys of every flush that may have one in these files. Returns the files that may.
     */
    List<FileVersion> readKeysFor(KeyedTable table, List<FileVersion> files) throws IOException {
        BitSet needed = new BitSet();
        List<FileVersion> candidates = new ArrayList<>();
        for (FileVersion file : files) {
            HashRange range = table.tag().rangeOf(file.entry());
            int[] overlapping =
                    IntStream.range(0, hinted.size())
                            .filter(i -> hinted.get(i).range().overlaps(range))
                            .toArray();
            if (overlapping.length > 0) {
                Arrays.stream(overlapping).forEach(needed::set);
                candidates.add(file);
            }
        }
        keys.read(table, needed);
        return candidates;
    }

    private static RowSet stillLive(RowSet rows, CommittedFiles files) {
        RowSet live = new RowSet();
        for (String path : rows.paths()) {
            FileVersion file = files.get(path);
            if (file != null) {
                live.addAll(path, rows.in(path));
                live.removeAll(path, file.deleted());
            }
        }
        return live;
    }

    /** Keeps an attempt's result for the next one. */
    void attempted(long version, RowSet replaced, List<ChangePiece> pieces) {
        lastAttempt =
                new Findings(keyIdentity, range(), version, List.of(), Set.of(), replaced, pieces);
    }

    /** Returns a range that covers the routing hashes of all keys. */
    HashRange range() {
        return hinted.stream().map(Findings::range).reduce(HashRange::hull).orElse(HashRange.ALL);
    }

    /** Returns what each flush's writer found, as far as the first attempt could rely on it. */
    List<Findings> hinted() {
        return hinted;
    }

    boolean wasAttempted() {
        return lastAttempt != null;
    }

    /** Returns the keys that have been read. */
    ChangedKeys keys() {
        return keys.keys();
    }

    Map<String, FileVersion> newFiles() {
        return newFiles;
    }

    List<WriteResult.Upserted> flushes() {
        return flushes;
    }

    /** Returns the events of the flushes that follow a merge rule. */
    List<MergeInput> mergeInputs() {
        return flushes.stream().map(WriteResult.Upserted::merge).filter(Objects::nonNull).toList();
    }

    /** Returns the hints of the flushes that have one. */
    List<Hint> hints() {
        return flushes.stream().map(WriteResult.Upserted::hint).filter(Objects::nonNull).toList();
    }

    /**
     * Includes merged flushes that lost their hints. A writer that took one for pending would go on
     * dropping the events that lose to it, even after its rows and deletes are gone.
     */
    List<Long> flushIds() {
        return Stream.concat(
                        hints().stream().map(Hint::flushId),
                        mergeInputs().stream().map(MergeInput::flushId))
                .distinct()
                .toList();
    }

    boolean lacksMergeHint() {
        return flushes.stream().anyMatch(flush -> flush.merge() != null && flush.hint() == null);
    }

    boolean anyKeysWereRead() {
        return keys.anyWereRead();
    }

    /** Returns the earliest version that a writer searched, or {@code otherwise} if it is lower. */
    long earliestHint(long otherwise) {
        return hinted.stream()
                .mapToLong(Findings::version)
                .filter(version -> version >= 0)
                .reduce(otherwise, Math::min);
    }

    @Override
    public void close() throws IOException {
        keys.close();
    }
}
