package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.PathSpelling;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.checkpoint.FileQuery;
import io.deltaj.log.stats.FileStats;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Validates the file actions from a user of the supported API against the table's files. For a file
 * that the table knows, the path's spelling and the row ids are taken from the table. Checking the
 * snapshot is enough, because a concurrent commit that touches one of these files is a conflict.
 */
final class FileActionValidator {
    private final DeltaLog log;
    private final PendingActions actions;
    private final SingleFileValidator validator;

    /**
     * Live files by canonical path. Several entries for one path mean a damaged table, which a
     * removal can repair.
     */
    private final Map<String, List<AddFile>> live = new HashMap<>();

    private final Map<String, List<RemoveFile>> tombstones = new HashMap<>();
    private final Map<String, AddFile> removed = new HashMap<>();
    private final List<AddFile> movedFrom = new ArrayList<>();
    private final List<AddFile> movedTo = new ArrayList<>();

    FileActionValidator(DeltaLog log, PendingActions actions, SingleFileValidator validator) {
        this.log = log;
        this.actions = actions;
        this.validator = validator;
    }

    /**
     * Throws if an action is invalid. Otherwise replaces the adds and removes with their corrected
     * forms.
     */
    void check(Snapshot snapshot, KnownPaths known) {
        Set<String> names = new HashSet<>();
        Stream.concat(actions.adds.values().stream(), actions.removes.values().stream())
                .forEach(file -> names.add(canonicalPath(file)));
        if (snapshot.exists()
                && !names.isEmpty()
                && (!actions.removes.isEmpty() || known.mayHaveAny(snapshot, names))) {
            lookUp(snapshot, names);
        }
        List<FileAction> checked = new ArrayList<>();
        actions.removes.values().forEach(file -> checked.add(remove(file)));
        actions.adds.values().forEach(file -> checked.add(add(file)));
        actions.changeFiles.values().forEach(validator::checkChangeFile);
        checkMovedRows();
        actions.replaceAddsAndRemoves(checked);
    }

    private void lookUp(Snapshot snapshot, Set<String> names) {
        try (CloseableIterator<Action> files = snapshot.state().files(FileQuery.EVERYTHING)) {
            while (files.hasNext()) {
                FileAction file = (FileAction) files.next();
                String name = canonicalPath(file);
                if (!names.contains(name)) {
                    continue;
                }
                if (file instanceof AddFile add) {
                    live.computeIfAbsent(name, key -> new ArrayList<>()).add(add);
                } else {
                    tombstones
                            .computeIfAbsent(name, key -> new ArrayList<>())
                            .add((RemoveFile) file);
                }
            }
        }
    }

    private RemoveFile remove(RemoveFile given) {
        String name = canonicalPath(given);
        List<AddFile> entries = live.getOrDefault(name, List.of());
        String vector = given.key().deletionVectorId();
        AddFile file =
                entries.stream()
                        .filter(entry -> Objects.equals(entry.key().deletionVectorId(), vector))
                        // If a damaged table has the file under two spellings, prefer the one that
                        // the caller gave.
                        .reduce((one, other) -> other.path().equals(given.path()) ? other : one)
                        .orElse(null);
        if (file == null) {
            throw validator.refusal(
                    given,
                    entries.isEmpty()
                            ? "it is removed, but is not in the table"
                            : "it is removed with another deletion vector than it has",
                    "Call remove() on a file that this transaction has read");
        }
        entries.remove(file);
        removed.put(name, file);
        if (!given.dataChange()) {
            movedFrom.add(file);
        }
        Long time = given.deletionTimestamp();
        // A tombstone without a time counts as expired, and would not protect the file from vacuum.
        return file.remove(time == null ? System.currentTimeMillis() : time, given.dataChange());
    }

    private AddFile add(AddFile given) {
        String name = canonicalPath(given);
        List<AddFile> staying = live.getOrDefault(name, List.of());
        if (staying.stream().anyMatch(entry -> !haveSameVector(entry, given))) {
            throw validator.refusal(
                    given,
                    "it is in the table with another deletion vector, and would be read twice",
                    "Remove the table's entry for it in the same commit, or add that entry again");
        }
        if (!staying.isEmpty()) {
            // Adding a live file again changes only statistics and tags. Streaming readers must not
            // get its rows twice.
            return readd(given, staying.get(0)).withDataChange(false);
        }
        AddFile before = removed.get(name);
        AddFile file = before == null ? addNew(given, name) : readd(given, before);
        if (!file.dataChange()) {
            movedTo.add(file);
        }
        return file;
    }

    /** Checks a file that is live in the table, or that this commit removes. */
    private AddFile readd(AddFile given, AddFile before) {
        OptionalLong rows = FileStats.numRecords(before);
        if (given.size() != before.size()
                || !given.partitionValues().equals(before.partitionValues())
                || (rows.isPresent()
                        && FileStats.numRecords(given).orElse(rows.getAsLong())
                                != rows.getAsLong())) {
            throw validator.refusal(
                    given,
                    "it is in the table with another size, row count or partition",
                    "Write changed data to a file with a new name");
        }
        AddFile file =
                given.withPath(before.path())
                        .withStats(given.stats() == null ? before.stats() : given.stats())
                        .withRowTracking(before.baseRowId(), before.defaultRowCommitVersion());
        return haveSameVector(before, given) && Objects.equals(file.stats(), before.stats())
                ? file
                : validator.withCheckedVector(file, !haveSameVector(before, given));
    }

    /** Checks a file that is not live in the table, though it may have a tombstone. */
    private AddFile addNew(AddFile given, String name) {
        AddFile file = validator.checkNewFile(given);
        @Nullable RemoveFile earlier = null;
        for (RemoveFile tombstone : tombstones.getOrDefault(name, List.of())) {
            if (PathSpelling.isMisspelled(log.root(), tombstone.path())) {
                throw validator.refusal(
                        given,
                        "it was removed under the spelling %s, for which Spark's VACUUM may delete it"
                                .formatted(tombstone.path()),
                        "Copy the file to a new name and add that");
            }
            earlier = tombstone.baseRowId() == null ? earlier : tombstone;
        }
        // Keep only row ids that this table assigned to this file. Any others could duplicate other
        // rows' ids.
        return earlier == null
                ? file.withRowTracking(null, null)
                : file.withRowTracking(earlier.baseRowId(), earlier.defaultRowCommitVersion());
    }

    /**
     * Streaming readers skip actions with {@code dataChange=false}, so those must add as many rows
     * as they remove.
     */
    private void checkMovedRows() {
        OptionalLong from = rowCount(movedFrom);
        OptionalLong to = rowCount(movedTo);
        boolean differ =
                (from.isPresent() && to.isPresent())
                        ? !from.equals(to)
                        : movedFrom.isEmpty() || movedTo.isEmpty();
        if (differ) {
            throw validator.refusal(
                    movedTo.isEmpty() ? movedFrom.get(0) : movedTo.get(0),
                    "its dataChange is false, but the files so marked do not add the rows that they remove",
                    "Set dataChange to true, or streams would miss the change");
        }
    }

    private static OptionalLong rowCount(List<AddFile> files) {
        List<OptionalLong> counts = files.stream().map(FileStats::liveRecords).toList();
        return counts.stream().allMatch(OptionalLong::isPresent)
                ? OptionalLong.of(counts.stream().mapToLong(OptionalLong::getAsLong).sum())
                : OptionalLong.empty();
    }

    private static boolean haveSameVector(AddFile one, AddFile other) {
        return Objects.equals(one.deletionVector(), other.deletionVector());
    }

    private String canonicalPath(FileAction file) {
        return PathSpelling.canonical(log.root(), file.path());
    }
}
