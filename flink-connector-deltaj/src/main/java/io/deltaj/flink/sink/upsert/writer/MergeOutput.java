package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.merge.EventWriter;
import io.deltaj.flink.data.merge.MergeRule;
import io.deltaj.flink.data.write.TableRows;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.upsert.merge.MergePlan;
import io.deltaj.log.action.Metadata;
import io.deltaj.storage.Storage;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The open files of a {@link MergingWriter}, for one definition of the table. */
final class MergeOutput implements Closeable {
    final MergePlan plan;
    final TableRows input;
    final TableWriter rows;
    final EventWriter decided;
    final EventWriter undecided;

    private final Map<List<String>, List<String>> physicalNames = new HashMap<>();

    MergeOutput(WriterContext context, ChangeRules rules, KeyedTable table, boolean keeps) {
        Metadata metadata = context.metadata();
        FileSettings files = context.fileSettings();
        Map<String, String> partition = context.spec().staticPartition();
        this.input =
                new TableRows(
                        new WritePlan(
                                files,
                                context.rowType(),
                                partition,
                                false,
                                context.spec().ignoredFields()));
        MergeRule rule =
                new MergeRule(
                        rules.merge(),
                        MergeRule.physicalNames(metadata, rules.orderBy()),
                        MergeRule.physicalNames(metadata, input.lacking()),
                        context.spec().mode().commitsOnceAtEnd(),
                        keeps);
        this.plan = new MergePlan(table, metadata, rule);
        Storage storage = context.log().storage();
        // The buffer of events has the other half of the budget.
        WriterResources resources = context.resources().divide(rule.buildsOnStoredRows() ? 4 : 2);
        this.rows =
                TableWriter.open(
                        storage,
                        WritePlan.of(files, plan.rowType(), partition, List.of()),
                        resources);
        this.decided =
                new EventWriter(
                        storage, files, rule, plan.rowType(), context.resources().divide(8));
        this.undecided =
                new EventWriter(
                        storage, files, rule, plan.rowType(), context.resources().divide(8));
    }

    /** Returns the physical names of the columns that some of the input's fields have. */
    List<String> physicalNames(List<String> fields) {
        return physicalNames.computeIfAbsent(
                List.copyOf(fields),
                names -> MergeRule.physicalNames(plan.table().metadata(), names));
    }

    @Override
    public void close() throws IOException {
        try (decided;
                undecided) {
            rows.close();
        }
    }
}
