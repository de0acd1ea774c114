package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.rewrite.Bin;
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
 * once per commit, and a partition keeps fewer than eight files in each.
 */
record CompactionPolicy(long targetFileSize) {
    static final int FAN_IN = 8;
    private static final int TIERS = 5;

    /** At this share a rewrite copies about two live rows for each deleted one. */
    private static final double HEAVY_SHARE = 0.3;

    /** Whether a file may be chosen, now or when others have joined it. */
    boolean isCandidate(AddFile file) {
        return isSmall(file) || isHeavy(file);
    }

    /** Returns the bins that are due, those that free the most files per byte first. */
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
        due.sort(Comparator.comparingLong(bin -> bin.liveBytes() / bin.files().size()));
        return due;
    }

    /** Every bin but the last is full, and the last waits for more files. */
    private void addDue(List<Bin> bins, List<Bin> due) {
        for (int i = 0; i < bins.size(); i++) {
            Bin bin = bins.get(i);
            int files = bin.files().size();
            if (files >= FAN_IN
                    || (files > 1 && i < bins.size() - 1)
                    || bin.files().stream().anyMatch(this::isHeavy)) {
                due.add(bin);
            }
        }
    }

    /** Merging a clustered file with others would undo its order. */
    private boolean isSmall(AddFile file) {
        return Bin.liveBytes(file) < targetFileSize / 2 && file.clusteringProvider() == null;
    }

    /** A tiny file is not worth a commit by itself, and its tier will fill soon. */
    private boolean isHeavy(AddFile file) {
        return Bin.deletedShare(file) >= HEAVY_SHARE && tier(file.size()) > 0;
    }

    private int tier(long bytes) {
        int tier = TIERS - 1;
        for (long floor = targetFileSize / 2 / FAN_IN; tier > 0 && bytes < floor; floor /= FAN_IN) {
            tier--;
        }
        return tier;
    }
}
