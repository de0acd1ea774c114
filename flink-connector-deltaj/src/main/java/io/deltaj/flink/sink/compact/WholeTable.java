package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.RangeTag;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.log.action.AddFile;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * The scope of a committer, which compacts alone. It does not know how earlier or later jobs divide
 * the keys, so a lane is a group of files whose ranges overlap. Files whose range is not worth
 * keeping share one lane.
 */
record WholeTable(CompactionPolicy policy) implements CompactionScope {
    /** The keys of a file below this fraction of the target size are quickly read. */
    private static final int TINY_FILE_DIVISOR = 1024;

    /**
     * A narrower range comes from a file with very few rows, not from a writer among thousands.
     * Such ranges rarely overlap, so their lanes would never fill.
     */
    private static final long MIN_WIDTH = HashRange.ALL.last() / 4096;

    private record Tagged(AddFile file, HashRange range) {}

    @Override
    public boolean owns(AddFile file) {
        return true;
    }

    @Override
    public List<Bin> plan(Collection<AddFile> candidates) {
        List<AddFile> mixed = new ArrayList<>();
        List<List<AddFile>> lanes = new ArrayList<>(List.of(mixed));
        for (List<AddFile> partition : Bin.byPartition(candidates)) {
            List<Tagged> apart = new ArrayList<>();
            for (AddFile file : partition) {
                HashRange range = RangeTag.anyRangeOf(file);
                if (CompactionScope.isWide(range)
                        || range.last() - range.first() < MIN_WIDTH
                        || file.size() < policy.targetFileSize() / TINY_FILE_DIVISOR) {
                    mixed.add(file);
                } else {
                    apart.add(new Tagged(file, range));
                }
            }
            addOverlapping(apart, lanes);
        }
        return policy.planLanes(lanes);
    }

    private static void addOverlapping(List<Tagged> files, List<List<AddFile>> lanes) {
        files.sort(Comparator.comparingLong(tagged -> tagged.range().first()));
        long reach = -1;
        for (Tagged tagged : files) {
            if (tagged.range().first() > reach) {
                lanes.add(new ArrayList<>());
            }
            lanes.get(lanes.size() - 1).add(tagged.file());
            reach = Math.max(reach, tagged.range().last());
        }
    }
}
