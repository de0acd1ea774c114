package io.deltaj.flink.maintenance.optimize;

import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.RewrittenBin;
import io.deltaj.log.action.AddFile;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Merges the files below half of the target size. A merged file is smaller than its parts together,
 * so it could qualify again in every run. To prevent that, a run takes either all of a partition's
 * small files or none, and takes none if an earlier run produced them all.
 */
record BinPacking(long targetSize) implements RewriteStrategy {
    private static final String PACKED_TO = "deltaj.packedTo";

    @Override
    public boolean isCandidate(AddFile file) {
        return Bin.deletedRows(file) > 0
                || (file.size() < targetSize / 2 && file.clusteringProvider() == null);
    }

    @Override
    public List<Bin> plan(List<AddFile> partition) {
        Bin all = new Bin(partition);
        if (changesNothing(all)
                || (all.deletedRows() == 0 && partition.stream().allMatch(this::isPacked))) {
            return List.of();
        }
        List<Bin> bins = new ArrayList<>();
        for (Bin bin : Bin.pack(partition, targetSize)) {
            int last = bins.size() - 1;
            if (last >= 0 && (changesNothing(bin) || changesNothing(bins.get(last)))) {
                bins.set(
                        last,
                        new Bin(
                                Stream.concat(bins.get(last).files().stream(), bin.files().stream())
                                        .toList()));
            } else {
                bins.add(bin);
            }
        }
        return bins;
    }

    @Override
    public RewrittenBin tag(RewrittenBin bin) {
        return bin.withTags(Map.of(PACKED_TO, Long.toString(targetSize)));
    }

    private boolean isPacked(AddFile file) {
        return Long.toString(targetSize).equals(file.tags().get(PACKED_TO));
    }

    private static boolean changesNothing(Bin bin) {
        return bin.files().size() == 1 && bin.deletedRows() == 0;
    }
}
