package io.deltaj.flink.maintenance.optimize;

import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.PathRepair;
import io.deltaj.flink.data.rewrite.RewriteCommitter.Outcome;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.MemorySize;

import java.util.List;
import java.util.OptionalLong;
import java.util.stream.LongStream;

/** What {@link Optimize} did or, in a dry run, would do. */
@PublicEvolving
public final class OptimizeResult {
    private final boolean dryRun;
    private final List<String> zOrderBy;
    private final MemorySize targetSize;
    private final OptionalLong version;
    private final long filesRemoved;
    private final long bytesRemoved;
    private final long filesAdded;
    private final long bytesAdded;
    private final long deletedRowsPurged;
    private final long partitions;
    private final long filesSkipped;
    private final long filesRepaired;

    private OptimizeResult(
            OptimizePlan plan,
            boolean dryRun,
            Outcome outcome,
            long filesAdded,
            long bytesAdded,
            long filesSkipped,
            long filesRepaired) {
        this.dryRun = dryRun;
        this.zOrderBy = plan.order().names();
        this.targetSize = new MemorySize(plan.files().targetFileSize());
        this.version = outcome.version();
        this.filesRemoved = outcome.removed().size();
        this.bytesRemoved = outcome.removed().stream().mapToLong(AddFile::size).sum();
        this.filesAdded = filesAdded;
        this.bytesAdded = bytesAdded;
        this.deletedRowsPurged = outcome.bins().stream().mapToLong(Bin::deletedRows).sum();
        this.partitions = Bin.byPartition(outcome.removed()).size();
        this.filesSkipped = filesSkipped;
        this.filesRepaired = filesRepaired;
    }

    static OptimizeResult planned(OptimizePlan plan, long filesToRepair) {
        long target = plan.files().targetFileSize();
        return new OptimizeResult(
                plan,
                true,
                new Outcome(OptionalLong.empty(), plan.bins(), plan.inputs(), List.of()),
                plan.bins().stream()
                        .mapToLong(bin -> (bin.liveBytes() + target - 1) / target)
                        .sum(),
                plan.bins().stream().mapToLong(Bin::liveBytes).sum(),
                0,
                filesToRepair);
    }

    static OptimizeResult committed(
            OptimizePlan plan, PathRepair.Result repair, List<Outcome> rounds, long filesSkipped) {
        Outcome all =
                new Outcome(
                        LongStream.concat(
                                        repair.version().stream(),
                                        rounds.stream()
                                                .flatMapToLong(round -> round.version().stream()))
                                .max(),
                        rounds.stream().flatMap(round -> round.bins().stream()).toList(),
                        rounds.stream().flatMap(round -> round.removed().stream()).toList(),
                        rounds.stream().flatMap(round -> round.added().stream()).toList());
        long bytes = all.added().stream().mapToLong(AddFile::size).sum();
        return new OptimizeResult(
                plan, false, all, all.added().size(), bytes, filesSkipped, repair.files());
    }

    public boolean dryRun() {
        return dryRun;
    }

    /** Returns the columns that were asked for, or else the table's clustering columns. */
    public List<String> zOrderBy() {
        return zOrderBy;
    }

    public MemorySize targetSize() {
        return targetSize;
    }

    /** Returns the last version that the run committed, if there is one. */
    public OptionalLong version() {
        return version;
    }

    public long filesRemoved() {
        return filesRemoved;
    }

    public long bytesRemoved() {
        return bytesRemoved;
    }

    public long filesAdded() {
        return filesAdded;
    }

    public long bytesAdded() {
        return bytesAdded;
    }

    /** Returns how many deleted rows were dropped from the rewritten files. */
    public long deletedRowsPurged() {
        return deletedRowsPurged;
    }

    /** Returns the number of partitions whose files were replaced. */
    public long partitions() {
        return partitions;
    }

    /**
     * Returns how many files were copied to a new name, because Spark's VACUUM would have deleted
     * them under the old one. No other figure includes these copies.
     */
    public long filesRepaired() {
        return filesRepaired;
    }

    /**
     * Returns how many files are still to be merged or sorted, because other writers changed them
     * first in every attempt. None of them stores a row that was deleted before the run.
     */
    public long filesSkipped() {
        return filesSkipped;
    }

    @Override
    public String toString() {
        return "%s files of %s bytes in %s partitions to %s files of %s bytes, without %s deleted rows"
                .formatted(
                        filesRemoved,
                        bytesRemoved,
                        partitions,
                        filesAdded,
                        bytesAdded,
                        deletedRowsPurged);
    }
}
