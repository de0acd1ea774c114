package io.deltaj.flink.data.rewrite;

import io.deltaj.common.Internal;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.stats.FileStats;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One bin of a committed rewrite that kept the order of its rows. At that commit, the live rows of
 * the inputs are the live rows of the outputs, so a row is found again by its rank among them,
 * without reading a data file. It is not thread-safe.
 */
@Internal
public final class RowMove {
    private final Side inputs;
    private final Side outputs;

    private RowMove(Side inputs, Side outputs) {
        this.inputs = inputs;
        this.outputs = outputs;
    }

    /**
     * Returns a commit's moves, which cover all its actions, or none if it has no record of them
     * that fits. It reads nothing from storage.
     *
     * @param adds all of the commit's, in its order, and likewise {@code removes}
     */
    public static List<RowMove> in(
            DeltaLog log, CommitInfo info, List<AddFile> adds, List<RemoveFile> removes) {
        List<MoveTag.Counts> bins =
                MoveTag.read(
                        info,
                        adds.stream().map(AddFile::key).toList(),
                        removes.stream().map(RemoveFile::key).toList());
        if (bins.stream().mapToInt(bin -> bin.inputs().size()).sum() != removes.size()
                || bins.stream().mapToInt(bin -> bin.outputs().size()).sum() != adds.size()) {
            return List.of();
        }
        List<RowMove> moves = new ArrayList<>();
        int removed = 0;
        int added = 0;
        for (MoveTag.Counts bin : bins) {
            Side inputs = new Side(log, bin.inputs().size());
            for (long rows : bin.inputs()) {
                RemoveFile file = removes.get(removed++);
                if (file.dataChange() || rows < 0) {
                    return List.of();
                }
                inputs.add(file.key().path(), file.deletionVector(), rows);
            }
            Side outputs = new Side(log, bin.outputs().size());
            for (long rows : bin.outputs()) {
                AddFile file = adds.get(added++);
                if (file.dataChange() || FileStats.liveRecords(file).orElse(rows) != rows) {
                    return List.of();
                }
                outputs.add(file.key().path(), file.deletionVector(), rows);
            }
            if (inputs.liveRows() != outputs.liveRows()) {
                return List.of();
            }
            moves.add(new RowMove(inputs, outputs));
        }
        return moves;
    }

    /** Returns the decoded paths of the files that were removed. */
    public Set<String> inputs() {
        return inputs.paths();
    }

    /** Returns the decoded paths of the files that were added. */
    public Set<String> outputs() {
        return outputs.paths();
    }

    /**
     * Returns where rows of the inputs are in the outputs, without empty vectors. It ignores other
     * files, and drops rows that were not live at the commit.
     *
     * @param rows positions, by decoded path
     * @throws io.deltaj.common.DeltaException if a deletion vector cannot be read
     */
    public Map<String, DeletionVector> map(Map<String, DeletionVector> rows) {
        DeletionVector[] targets = new DeletionVector[outputs.files.size()];
        for (int i = 0; i < inputs.files.size(); i++) {
            DeletionVector positions = rows.get(inputs.files.get(i).path);
            if (positions != null && !positions.isEmpty()) {
                move(i, positions, targets);
            }
        }
        Map<String, DeletionVector> moved = new HashMap<>();
        for (int i = 0; i < targets.length; i++) {
            if (targets[i] != null) {
                moved.put(outputs.files.get(i).path, targets[i]);
            }
        }
        return moved;
    }

    private void move(int input, DeletionVector positions, DeletionVector[] targets) {
        LiveRanks source = inputs.ranks(input);
        positions.forEach(
                row -> {
                    long inFile = source.rankOf(row);
                    if (inFile >= 0) {
                        long rank = inputs.starts[input] + inFile;
                        int output = LiveRanks.lastAtMost(outputs.starts, rank);
                        if (targets[output] == null) {
                            targets[output] = new DeletionVector();
                        }
                        targets[output].add(
                                outputs.ranks(output).rowOf(rank - outputs.starts[output]));
                    }
                });
    }

    /** A file under the entry that the commit has for it. */
    private static final class MovedFile {
        final String path;
        final @Nullable DeletionVectorDescriptor vector;
        @Nullable LiveRanks ranks;

        MovedFile(String path, @Nullable DeletionVectorDescriptor vector) {
            this.path = path;
            this.vector = vector;
        }
    }

    /** The inputs, or the outputs. */
    private static final class Side {
        final DeltaLog log;
        final List<MovedFile> files = new ArrayList<>();
        final Set<String> paths = new LinkedHashSet<>();

        /** The rank of each file's first live row, and then the number of all live rows. */
        final long[] starts;

        Side(DeltaLog log, int size) {
            this.log = log;
            this.starts = new long[size + 1];
        }

        void add(String path, @Nullable DeletionVectorDescriptor vector, long rows) {
            starts[files.size() + 1] = liveRows() + rows;
            files.add(new MovedFile(path, vector));
            paths.add(path);
        }

        long liveRows() {
            return starts[files.size()];
        }

        Set<String> paths() {
            return Collections.unmodifiableSet(paths);
        }

        LiveRanks ranks(int index) {
            MovedFile file = files.get(index);
            if (file.ranks == null) {
                file.ranks =
                        new LiveRanks(
                                DeletionVectorReader.read(log.storage(), log.root(), file.vector),
                                starts[index + 1] - starts[index]);
            }
            return file.ranks;
        }
    }
}
