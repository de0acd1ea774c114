package io.deltaj.flink.maintenance.erase;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.merge.EventFiles;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.PercentEncoding;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells which uncommitted files keep an erasure from completing. They cannot be deleted, because a
 * job or its checkpoint may still need their other rows.
 */
final class UncommittedFiles {

    /** A folder's name that is this long may have been cut short. */
    private static final int MAX_TRUSTED_NAME_BYTES = 200;

    private static final String REMEDY =
            "The last was written at %s. Let the job that wrote them commit, or restore it. If every job that writes the table has completed two checkpoints since that time, a crash has left them: delete them, or run sys.vacuum with retain_hours => 0 once they are a day old";

    private final Target target;
    private final Location root;
    private @Nullable Set<Location> firstSeen;

    UncommittedFiles(Target target) {
        this.target = target;
        this.root = target.log.root();
    }

    /**
     * Takes the files of a listing, and names those that have a matching row or may have one. A
     * running job always has some files that cannot be searched, so those count only if the first
     * listing had them too.
     */
    List<String> holders(Collection<FileStatus> listed) throws Exception {
        if (firstSeen == null) {
            firstSeen = listed.stream().map(FileStatus::location).collect(Collectors.toSet());
        }
        Set<Location> early = firstSeen;
        Metadata table = target.update().getMetadata();
        List<String> matching = new ArrayList<>();
        List<String> unknown = new ArrayList<>();
        List<AddFile> placed = new ArrayList<>();
        List<AddFile> unplaced = new ArrayList<>();
        for (FileStatus file : listed) {
            String path = root.relativize(file.location()).orElseThrow();
            if (holdsNoValues(path, file) || isDeletedRow(file.location())) {
                continue;
            } else if (path.startsWith("_deltaj/")) {
                unknown.add(path);
                continue;
            }
            Optional<Map<String, String>> partition = partitionOf(path, table);
            (partition.isPresent() ? placed : unplaced)
                    .add(
                            AddFile.of(
                                    PercentEncoding.encodePath("./" + path),
                                    partition.orElse(Map.of()),
                                    file.size(),
                                    0));
        }
        // Deletes and partial rows have nulls in any column.
        Metadata loose = EventFiles.layoutOf(table);
        sort(
                target.newSearch(
                        loose.withPartitionColumns(table.partitionColumns()), target.matcher),
                placed,
                matching,
                unknown);
        RowMatcher withoutPartitions = target.matcher.ignoring(table.columns().partitions());
        sort(
                target.newSearch(loose, withoutPartitions),
                unplaced,
                withoutPartitions.equals(target.matcher) ? matching : unknown,
                unknown);
        unknown.removeIf(path -> !early.contains(root.child(path)));

        List<String> holders = new ArrayList<>();
        if (!matching.isEmpty()) {
            holders.add(
                    "Uncommitted files have matching rows: %s. %s."
                            .formatted(sample(matching), remedy(matching, listed)));
        }
        if (!unknown.isEmpty()) {
            holders.add(
                    "Uncommitted files cannot be searched, and may have matching rows: %s. %s."
                            .formatted(sample(unknown), remedy(unknown, listed)));
        }
        return holders;
    }

    /** Deletes the rows that were kept for changed keys. They are history, and await no commit. */
    void deleteDeletedRows(Collection<FileStatus> listed) throws IOException {
        target.log
                .storage()
                .delete(
                        listed.stream()
                                .map(FileStatus::location)
                                .filter(this::isDeletedRow)
                                .toList());
    }

    private boolean isDeletedRow(Location file) {
        return root.relativize(file).orElseThrow().startsWith(TableFolder.DELETED_ROW);
    }

    private String remedy(List<String> paths, Collection<FileStatus> listed) {
        Set<Location> named = paths.stream().map(root::child).collect(Collectors.toSet());
        return REMEDY.formatted(
                Instant.ofEpochMilli(
                        listed.stream()
                                .filter(file -> named.contains(file.location()))
                                .mapToLong(FileStatus::modificationTime)
                                .max()
                                .orElseThrow()));
    }

    /** These files have positions and hashes. A Parquet file starts with four letters. */
    private static boolean holdsNoValues(String path, FileStatus file) {
        return file.size() <= "PAR1".length()
                || file.name().matches("deletion_vector_.*\\.bin")
                || path.matches("_deltaj_order/.*|_deltaj/(optimize/.*|checked-paths-.*)");
    }

    /** Reads a file's partition values from its folders, if it has them all. */
    private static Optional<Map<String, String>> partitionOf(String path, Metadata table) {
        Map<String, String> values = new HashMap<>();
        for (String name : path.split("/", -1)) {
            String[] parts = name.split("=", 2);
            if (parts.length == 2 && name.getBytes(UTF_8).length < MAX_TRUSTED_NAME_BYTES) {
                values.put(
                        PercentEncoding.decode(parts[0]),
                        PercentEncoding.decode(parts[1]).replace(PartitionValues.NULL_FOLDER, ""));
            }
        }
        return Optional.of(values)
                .filter(found -> found.keySet().containsAll(table.columns().partitionKeys()));
    }

    private void sort(
            FileSearch search, List<AddFile> files, List<String> matching, List<String> unknown)
            throws Exception {
        Set<AddFile> unreadable = Set.copyOf(search.search(files));
        for (AddFile file : files) {
            Location location = root.resolveUri(file.path());
            if (unreadable.contains(file)
                    ? target.log.storage().status(location).isPresent()
                    : search.hasMatch(file)) {
                (unreadable.contains(file) ? unknown : matching)
                        .add(root.relativize(location).orElseThrow());
            }
        }
    }

    static String sample(List<String> paths) {
        int shown = Math.min(paths.size(), 10);
        return String.join(", ", paths.stream().sorted().limit(shown).toList())
                + (shown < paths.size() ? " and " + (paths.size() - shown) + " more" : "");
    }
}
