package io.deltaj.flink.maintenance.optimize;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.json.Json;
import io.deltaj.log.partition.PartitionCondition;
import io.deltaj.log.stats.FileFilter;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/**
 * The bins to rewrite in one round of OPTIMIZE.
 *
 * @param bins the largest first, so that round-robin distribution loads the subtasks evenly
 */
record OptimizePlan(
        FileSettings files,
        SortOrder order,
        RewriteStrategy strategy,
        @Nullable String partitionFilter,
        List<Bin> bins) {

    /** Plans for the files that pass both the partition filter and {@code wanted}. */
    static OptimizePlan of(
            TableOptions options,
            Snapshot snapshot,
            @Nullable String partitionFilter,
            ZoneId zone,
            List<List<String>> zOrderBy,
            Predicate<AddFile> wanted) {
        FileSettings files = FileSettings.of(options, snapshot);
        SortOrder order = SortOrder.of(files.root(), snapshot, zOrderBy);
        RewriteStrategy strategy =
                order.isEmpty()
                        ? new BinPacking(files.targetFileSize())
                        : new CubeSorting(order, files.targetFileSize());
        Predicate<AddFile> selected =
                partitionFilter == null
                        ? file -> true
                        : filter(files.root(), snapshot, partitionFilter, zone);
        List<AddFile> candidates = new ArrayList<>();
        try (CloseableIterator<AddFile> all = snapshot.scan()) {
            all.forEachRemaining(
                    file -> {
                        if (strategy.isCandidate(file)
                                && wanted.test(file)
                                && selected.test(file)) {
                            candidates.add(Bin.slim(file));
                        }
                    });
        }
        List<Bin> bins =
                Bin.byPartition(candidates).stream()
                        .flatMap(partition -> strategy.plan(partition).stream())
                        .sorted(Comparator.comparingLong(Bin::bytes).reversed())
                        .toList();
        return new OptimizePlan(files, order, strategy, partitionFilter, bins);
    }

    private static Predicate<AddFile> filter(
            Location table, Snapshot snapshot, String text, ZoneId zone) {
        try {
            Expression condition = Expressions.parse(text, snapshot.getSchema());
            if (FileFilter.of(snapshot.getMetadata(), condition).partitionsDecide()) {
                return new PartitionCondition(snapshot.getMetadata(), condition, zone)::test;
            }
        } catch (IllegalArgumentException e) {
            throw TableError.in(
                            table,
                            "the partition filter (%s) is not valid. %s",
                            text,
                            e.getMessage())
                    .as(IllegalArgumentException::new)
                    .remedy(
                            "Write a condition on the partition columns %s, with text in single quotes, which are doubled inside a SQL string: 'city = ''Oslo'''",
                            snapshot.getMetadata().partitionColumns());
        }
        throw TableError.in(table, "the partition filter (%s) reads other columns", text)
                .as(IllegalArgumentException::new)
                .remedy(
                        "Use only the partition columns %s",
                        snapshot.getMetadata().partitionColumns());
    }

    List<AddFile> inputs() {
        return bins.stream().flatMap(bin -> bin.files().stream()).toList();
    }

    /** Returns the entry in the table's history, with Spark's parameters. */
    Operation operation() {
        List<String> predicate = partitionFilter == null ? List.of() : List.of(partitionFilter);
        String columns = Json.write(order.names());
        return Operation.of("OPTIMIZE")
                .withParameter("predicate", Json.write(predicate))
                .withParameter("zOrderBy", order.clustering() ? "[]" : columns)
                .withParameter("clusterBy", order.clustering() ? columns : "[]")
                .withParameter("auto", false);
    }
}
