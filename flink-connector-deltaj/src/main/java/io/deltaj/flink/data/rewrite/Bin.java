package io.deltaj.flink.data.rewrite;

import io.deltaj.common.TableError;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.stats.FileStats;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;

/** Files of one partition that are rewritten together, in this order. */
@Internal
public record Bin(List<AddFile> files) {
    private static final int MAX_FILES = 10_000;

    public Bin {
        files = List.copyOf(files);
    }

    /**
     * Packs one partition's files, oldest first. Files written close in time tend to hold similar
     * values, so this order keeps the statistics of the new files narrow.
     */
    public static List<Bin> pack(Collection<AddFile> partition, long maxLiveBytes) {
        List<AddFile> ordered = new ArrayList<>(partition);
        ordered.sort(
                Comparator.comparingLong(AddFile::modificationTime).thenComparing(AddFile::path));
        List<Bin> bins = new ArrayList<>();
        int first = 0;
        long bytes = 0;
        for (int i = 0; i < ordered.size(); i++) {
            long size = liveBytes(ordered.get(i));
            if (i > first && (bytes + size > maxLiveBytes || i - first == MAX_FILES)) {
                bins.add(new Bin(ordered.subList(first, i)));
                first = i;
                bytes = 0;
            }
            bytes += size;
        }
        if (first < ordered.size()) {
            bins.add(new Bin(ordered.subList(first, ordered.size())));
        }
        return bins;
    }

    /** Groups files by partition. */
    public static Collection<List<AddFile>> byPartition(Collection<AddFile> files) {
        Map<Map<String, String>, List<AddFile>> partitions = new LinkedHashMap<>();
        for (AddFile file : files) {
            partitions.computeIfAbsent(partitionOf(file), values -> new ArrayList<>()).add(file);
        }
        return partitions.values();
    }

    /**
     * Returns a file's partition as text, in which empty, null and missing values are equal. Values
     * are not parsed, because an output inherits the text of its inputs.
     */
    public static Map<String, String> partitionOf(AddFile file) {
        Map<String, String> key = new HashMap<>(file.partitionValues());
        key.values().removeIf(value -> value == null || value.isEmpty());
        return key;
    }

    /** Returns decoded paths, which identify files whatever their deletion vectors. */
    public static Set<String> paths(Collection<AddFile> files) {
        return files.stream().map(file -> file.key().path()).collect(Collectors.toSet());
    }

    /** Drops all of a file's statistics except the row count, which is all that a rewrite needs. */
    public static AddFile slim(AddFile file) {
        OptionalLong rows = FileStats.numRecords(file);
        return file.withStats(
                rows.isPresent() ? FileStats.withWideBounds(null, rows.getAsLong()) : null);
    }

    /** Fails if a file's row count differs from the log's: a rewrite would make that permanent. */
    public static void checkLiveRows(Object table, AddFile file, long found) {
        OptionalLong expected = FileStats.liveRecords(file);
        if (expected.isPresent() && expected.getAsLong() != found) {
            throw TableError.of(
                            table,
                            "has %s live rows in %s, where its log says %s",
                            found,
                            file.path(),
                            expected.getAsLong())
                    .remedy("Recover the file from a backup, or restore an earlier version");
        }
    }

    public static long deletedRows(AddFile file) {
        DeletionVectorDescriptor vector = file.deletionVector();
        return vector == null ? 0 : vector.cardinality();
    }

    /** Returns the fraction of a file's rows that is deleted, or 0 if its row count is unknown. */
    public static double deletedShare(AddFile file) {
        long rows = deletedRows(file) == 0 ? 0 : FileStats.numRecords(file).orElse(0);
        return rows == 0 ? 0 : Math.min(1, (double) deletedRows(file) / rows);
    }

    /** Returns about how large a file would be without its deleted rows. */
    public static long liveBytes(AddFile file) {
        return (long) (file.size() * (1 - deletedShare(file)));
    }

    public long liveBytes() {
        return files.stream().mapToLong(Bin::liveBytes).sum();
    }

    public long bytes() {
        return files.stream().mapToLong(AddFile::size).sum();
    }

    public long deletedRows() {
        return files.stream().mapToLong(Bin::deletedRows).sum();
    }

    public Map<String, String> partitionValues() {
        return files.get(0).partitionValues();
    }
}
