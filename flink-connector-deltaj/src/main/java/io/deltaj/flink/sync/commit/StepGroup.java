package io.deltaj.flink.sync.commit;

import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.mode.AppendMode;
import io.deltaj.flink.sink.upsert.UpsertMode;
import io.deltaj.flink.sync.alter.AlteredMetadata;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.flink.sync.step.StepCommit;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

/** Steps of one table that share a commit: either rows or alterations. */
record StepGroup(List<Step> steps) {
    /**
     * Groups a table's steps, in the order of their commits. An additive alteration moves ahead of
     * the rows before it, whose files fit the altered table as they are. So any mix of rows and new
     * columns makes two commits.
     */
    static List<StepGroup> of(List<Step> steps) {
        List<StepGroup> groups = new ArrayList<>();
        List<Step> rows = new ArrayList<>();
        for (Step step : steps) {
            if (step instanceof Step.Rows) {
                rows.add(step);
                continue;
            }
            if (!isAdditive(step)) {
                rows.forEach(earlier -> append(groups, earlier));
                rows.clear();
            }
            append(groups, step);
        }
        rows.forEach(step -> append(groups, step));
        return groups;
    }

    private static void append(List<StepGroup> groups, Step step) {
        if (groups.isEmpty() || !share(groups.get(groups.size() - 1).steps.get(0), step)) {
            groups.add(new StepGroup(new ArrayList<>()));
        }
        groups.get(groups.size() - 1).steps.add(step);
    }

    private static boolean share(Step first, Step next) {
        if (first instanceof Step.Rows one && next instanceof Step.Rows other) {
            return one.key().equals(other.key());
        }
        return first instanceof Step.Alter one
                && next instanceof Step.Alter other
                && AlteredMetadata.canShareCommit(one.alteration())
                && AlteredMetadata.canShareCommit(other.alteration());
    }

    private static boolean isAdditive(Step step) {
        return step instanceof Step.Alter alter
                && (alter.alteration() instanceof Alteration.SetProperties
                        || (alter.alteration() instanceof Alteration.Extend extend
                                && extend.fill().length == 0));
    }

    /** Whether it only adds to the definition, so that committing it twice does no harm. */
    boolean isAdditive() {
        return steps.stream().allMatch(step -> isAdditive(step));
    }

    /** Returns the latest table version that the writer had read. */
    long tableVersion() {
        return steps.stream()
                .mapToLong(
                        step ->
                                step instanceof Step.Rows rows
                                        ? rows.flush().tableVersion()
                                        : ((Step.Alter) step).tableVersion())
                .max()
                .orElseThrow();
    }

    /** Gives the steps an identity. {@link Committable} describes the parameters. */
    StepCommit toCommit(
            String appId,
            long previous,
            long version,
            long checkpointId,
            @Nullable CommitWatermark watermark) {
        List<Flush> flushes = new ArrayList<>();
        List<Alteration> alterations = new ArrayList<>();
        long receipt = 0;
        List<String> key = List.of();
        SourcePosition latest = null;
        for (Step step : steps) {
            if (step instanceof Step.Rows rows) {
                flushes.add(rows.flush());
                key = rows.key();
                latest = later(latest, rows.latest());
            } else if (step instanceof Step.Alter alter) {
                alterations.add(alter.alteration());
                receipt = alter.receipt();
            }
        }
        String mode =
                flushes.isEmpty() ? "alter" : key.isEmpty() ? AppendMode.NAME : UpsertMode.NAME;
        Committable committable =
                new Committable(
                        steps.get(0).tableId(),
                        appId,
                        previous,
                        version,
                        tableVersion(),
                        checkpointId,
                        mode,
                        flushes,
                        watermark);
        return flushes.isEmpty()
                ? new StepCommit.OfAlterations(committable, alterations, receipt)
                : new StepCommit.OfRows(committable, key, latest);
    }

    private static @Nullable SourcePosition later(
            @Nullable SourcePosition known, @Nullable SourcePosition next) {
        return next == null || (known != null && next.isBefore(known)) ? known : next;
    }
}
