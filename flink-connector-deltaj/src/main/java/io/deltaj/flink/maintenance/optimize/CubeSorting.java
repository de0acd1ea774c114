package io.deltaj.flink.maintenance.optimize;

import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.RewrittenBin;
import io.deltaj.log.action.AddFile;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Sorts a partition in <i>cubes</i>: groups of files that one subtask sorts together. New files are
 * sorted with the cubes that are still small. A large cube is not sorted again, so the cost of a
 * run is proportional to what has changed. A large cube's files with deleted rows are rewritten one
 * by one.
 */
record CubeSorting(SortOrder order, long targetSize) implements RewriteStrategy {
    private static final String CUBE = "deltaj.zOrder.cube";
    private static final String SORTED_BY = "deltaj.zOrder.by";
    private static final String PROVIDER = "deltaj";
    private static final long FILES_PER_CUBE = 64;
    private static final long MIN_CUBE_BYTES = 1L << 30;

    @Override
    public boolean isCandidate(AddFile file) {
        return !isForeign(file) || Bin.deletedRows(file) > 0;
    }

    @Override
    public List<Bin> plan(List<AddFile> partition) {
        long cubeBytes = Math.max(MIN_CUBE_BYTES, FILES_PER_CUBE * targetSize);
        List<AddFile> toSort = new ArrayList<>();
        List<AddFile> notToSort = new ArrayList<>();
        Map<String, List<AddFile>> cubes = new LinkedHashMap<>();
        for (AddFile file : partition) {
            if (isSorted(file)) {
                cubes.computeIfAbsent(file.tags().get(CUBE), id -> new ArrayList<>()).add(file);
            } else {
                (isForeign(file) ? notToSort : toSort).add(file);
            }
        }
        boolean hasNewFiles = !toSort.isEmpty();
        for (List<AddFile> cube : cubes.values()) {
            boolean small = new Bin(cube).liveBytes() < cubeBytes / 4;
            (hasNewFiles && small ? toSort : notToSort).addAll(cube);
        }
        List<Bin> bins = new ArrayList<>(Bin.pack(toSort, cubeBytes));
        notToSort.stream()
                .filter(file -> Bin.deletedRows(file) > 0)
                .forEach(file -> bins.add(new Bin(List.of(file))));
        return bins;
    }

    @Override
    public RewrittenBin tag(RewrittenBin bin) {
        AddFile first = bin.bin().files().get(0);
        boolean sameCube = bin.bin().files().size() == 1 && isSorted(first);
        String cube = sameCube ? first.tags().get(CUBE) : null;
        Map<String, String> tags =
                Map.of(
                        CUBE,
                        cube == null ? UUID.randomUUID().toString() : cube,
                        SORTED_BY,
                        signature());
        String provider = order.clustering() && !isForeign(first) ? PROVIDER : null;
        return bin.withTags(tags).mapOutputs(file -> file.withClusteringProvider(provider));
    }

    private boolean isSorted(AddFile file) {
        return signature().equals(file.tags().get(SORTED_BY));
    }

    private String signature() {
        return order.signature() + '/' + targetSize;
    }

    /** By the protocol, only the engine that clustered a file may cluster it again. */
    private static boolean isForeign(AddFile file) {
        return file.clusteringProvider() != null && !file.clusteringProvider().equals(PROVIDER);
    }
}
