package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.action.AddFile;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Chooses what to compact. Small files fall into five tiers, each eight times the size of the one
 * below, and only files of one tier are merged. So a row is copied about once per tier instead of
 * once per commit, and a lane of a partition keeps fewer than eight files in each.
 */
record CompactionPolicy(long targetFileSize) {
    static final int FAN_IN = 8;
    private static final int TIERS = 5;

    /**
     * A file with this share of deleted rows is rewritten. The rewrite then copies about two live
     * rows for each deleted one.
     */
    private static final double MAX_DELETED_SHARE = 0.3;

    static CompactionPolicy of(TableOptions options) {
        return new CompactionPolicy(options.get(DeltaOptions.SINK_TARGET_FILE_SIZE).getBytes());
    }

    /** Whether a file may be compacted, now or once its tier has enough files. */
    boolean isCandidate(AddFile file) {
        return isSmall(file) || hasManyDeletes(file);
    }

    /**
     * Returns the bins to compact now, each from one lane. Those that remove the most files per
     * byte come first.
     */
    List<Bin> planLanes(Collection<List<AddFile>> lanes) {
        return lanes.stream()
                .flatMap(lane -> plan(lane).stream())
                .sorted(Comparator.comparingLong(bin -> bin.liveBytes() / bin.files().size()))
                .toList();
    }

    /** Returns the due bins among files that may be merged with each other. */
    List<Bin> plan(Collection<AddFile> candidates) {
        List<Bin> due = new ArrayList<>();
        for (List<AddFile> partition : Bin.byPartition(candidates)) {
            Map<Integer, List<AddFile>> tiers = new TreeMap<>();
            for (AddFile file : partition) {
                if (isSmall(file)) {
                    tiers.computeIfAbsent(tier(Bin.liveBytes(file)), t -> new ArrayList<>())
                            .add(file);
                } else {
                    due.add(new Bin(List.of(file)));
                }
            }
            tiers.values().forEach(tier -> addDue(Bin.pack(tier, targetFileSize), due));
        }
        return due;
    }

    /**
     * Adds the bins of one tier that are worth a rewrite. All but the last are full; the last may
     * wait for more files.
     */
    private void addDue(List<Bin> bins, List<Bin> due) {
        for (int i = 0; i < bins.size(); i++) {
            Bin bin = bins.get(i);
            int files = bin.files().size();
            if (files >= FAN_IN
                    || (files > 1 && i < bins.size() - 1)
                    || bin.files().stream().anyMatch(this::hasManyDeletes)) {
                due.add(bin);
            }
        }
    }

    /** A clustered file never counts as small, because merging it would undo its order. */
    private boolean isSmall(AddFile file) {
        return isMergeable(Bin.liveBytes(file)) && file.clusteringProvider() == null;
    }

    boolean isMergeable(long bytes) {
        return bytes < targetFileSize / 2;
    }

    /**
     * A file of the lowest tier does not count: it is not worth a commit by itself, and its tier
     * will fill soon.
     */
    private boolean hasManyDeletes(AddFile file) {
        return Bin.deletedShare(file) >= MAX_DELETED_SHARE && tier(file.size()) > 0;
    }

    int tier(long bytes) {
        int tier = TIERS - 1;
        for (long floor = targetFileSize / 2 / FAN_IN; tier > 0 && bytes < floor; floor /= FAN_IN) {
            tier--;
        }
        return tier;
    }
}
