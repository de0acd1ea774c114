package io.deltaj.testing;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.OptimisticTransaction;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.stats.FileStats;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.table.types.utils.TypeConversions;
import org.apache.flink.types.Row;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Makes, changes and reads real tables without a Flink job. A path is a {@code Path} or a string.
 * Rows hold the Java classes of Flink's Table API, such as {@code Instant} and {@code Integer[]}.
 */
public final class TestTables {
    public static final Map<String, String> DELETION_VECTORS =
            Map.of("delta.enableDeletionVectors", "true");

    private TestTables() {}

    /** Parses columns such as {@code id BIGINT NOT NULL, tags ARRAY<STRING>}. */
    public static RowType rowType(String columns) {
        return (RowType)
                LogicalTypeParser.parse("ROW<" + columns + ">", TestTables.class.getClassLoader());
    }

    public static Table create(Object path, String columns, String... partitionBy) {
        return create(path, columns, Map.of(), partitionBy);
    }

    public static Table create(
            Object path, String columns, Map<String, String> properties, String... partitionBy) {
        StructType schema = TypeMapping.toDelta(Location.parse(path.toString()), rowType(columns));
        return create(path, schema, properties, partitionBy);
    }

    public static Table create(
            Object path, StructType schema, Map<String, String> properties, String... partitionBy) {
        Table table = open(path);
        OptimisticTransaction transaction = table.log().startTransaction();
        transaction.updateMetadata(
                NewTable.metadata(table.path(), schema, List.of(partitionBy), properties));
        transaction.commit(List.of(), Operation.of("CREATE TABLE"));
        return table;
    }

    public static Table open(Object path) {
        return new Table(DeltaLog.forTable(path.toString()));
    }

    /** Returns a row of Flink's internal classes, with strings converted. */
    public static GenericRowData row(Object... values) {
        return GenericRowData.of(
                Arrays.stream(values)
                        .map(
                                value ->
                                        value instanceof String text
                                                ? StringData.fromString(text)
                                                : value)
                        .toArray());
    }

    public static List<RowData> toInternal(RowType type, List<Row> rows) {
        DataStructureConverter<Object, Object> converter = converter(type);
        // The converter of arrays and maps reuses its buffers, but returns copies.
        return rows.stream().map(row -> (RowData) converter.toInternal(row)).toList();
    }

    public static List<Row> toExternal(RowType type, List<RowData> rows) {
        DataStructureConverter<Object, Object> converter = converter(type);
        return rows.stream().map(row -> (Row) converter.toExternal(row)).toList();
    }

    private static DataStructureConverter<Object, Object> converter(RowType type) {
        DataStructureConverter<Object, Object> converter =
                DataStructureConverters.getConverter(TypeConversions.fromLogicalToDataType(type));
        converter.open(TestTables.class.getClassLoader());
        return converter;
    }

    /** A table at its latest version. Each change is one commit, whose version is returned. */
    public record Table(DeltaLog log) {
        public String path() {
            return log.root().toString();
        }

        public Snapshot snapshot() {
            return log.update();
        }

        public RowType rowType() {
            return TypeMapping.toFlink(snapshot().getSchema());
        }

        public List<AddFile> files() {
            return snapshot().getAllFiles();
        }

        /** Returns the number of rows in the live files, deleted ones too, or 0 without a table. */
        public long writtenRows() {
            return log.tableExists()
                    ? files().stream()
                            .mapToLong(file -> FileStats.numRecords(file).orElseThrow())
                            .sum()
                    : 0;
        }

        /** Returns the sorted values of the first column, an integer. */
        public List<Integer> ids() {
            return rows().stream()
                    .map(row -> row.<Number>getFieldAs(0).intValue())
                    .sorted()
                    .toList();
        }

        public WritePlan writePlan(RowType input) {
            return WritePlan.of(
                    FileSettings.of(TableOptions.of(Map.of("path", path())), snapshot()), input);
        }

        public ReadPlan readPlan() {
            return ReadPlan.of(log.root(), snapshot().getMetadata());
        }

        public long append(Row... rows) {
            return append(List.of(rows));
        }

        /** Adds one file to each partition that gets rows. */
        public long append(List<Row> rows) {
            return commit("WRITE", write(rows));
        }

        /** Appends rows that have these columns instead of the table's. */
        public long append(String columns, Row... rows) {
            RowType input = TestTables.rowType(columns);
            return commit("WRITE", write(writePlan(input), toInternal(input, List.of(rows))));
        }

        /** Writes files without committing them. */
        public List<AddFile> write(List<Row> rows) {
            RowType type = rowType();
            return write(writePlan(type), toInternal(type, rows));
        }

        public List<AddFile> write(WritePlan plan, List<RowData> rows) {
            try (TableWriter writer =
                    TableWriter.open(log.storage(), plan, WriterResources.standalone())) {
                for (RowData row : rows) {
                    writer.write(row);
                }
                return writer.flush();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** Deletes rows by vector, which the table must allow. An emptied file stays in it. */
        public long delete(Predicate<Row> condition) {
            return commit("DELETE", deletion(condition));
        }

        /** Returns the actions of {@link #delete} without committing them. */
        public List<Action> deletion(Predicate<Row> condition) {
            ReadPlan plan = readPlan();
            DataStructureConverter<Object, Object> converter = converter(plan.producedType());
            List<Action> actions = new ArrayList<>();
            try (DeletionVectorWriter out = new DeletionVectorWriter(log.storage(), log.root())) {
                for (AddFile file : files()) {
                    DeletionVector deleted =
                            DeletionVectorReader.read(
                                    log.storage(), log.root(), file.deletionVector());
                    long before = deleted.cardinality();
                    long rows = before;
                    for (RowBatch batch : batches(plan, FileSlice.of(file), 0)) {
                        for (int i = 0; i < batch.size(); i++, rows++) {
                            if (condition.test((Row) converter.toExternal(batch.row(i)))) {
                                deleted.add(batch.rowIndex(i));
                            }
                        }
                    }
                    if (deleted.cardinality() > before) {
                        actions.add(file.remove(System.currentTimeMillis(), true));
                        actions.add(
                                file.withDataChange(true)
                                        .withDeletionVector(out.write(deleted))
                                        .withStats(FileStats.withWideBounds(file.stats(), rows)));
                    }
                }
                out.finish();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return actions;
        }

        /** Commits files exactly as given, as another engine or an earlier release may have. */
        public long commit(String operation, List<? extends Action> actions) {
            return Transaction.start(log).commit(actions, Operation.of(operation)).getVersion();
        }

        public long alter(UnaryOperator<Metadata> change) {
            OptimisticTransaction transaction = log.startTransaction();
            transaction.updateMetadata(change.apply(transaction.metadata()));
            return transaction.commit(List.of(), Operation.of("ALTER TABLE")).getVersion();
        }

        /** Returns all rows, in no order across files. */
        public List<Row> rows() {
            return rows(readPlan());
        }

        public List<Row> rows(long version) {
            Snapshot then = log.getSnapshotForVersionAsOf(version);
            ReadPlan plan = ReadPlan.of(log.root(), then.getMetadata());
            return toExternal(plan.producedType(), read(plan, then.getAllFiles()));
        }

        public List<Row> rows(ReadPlan plan) {
            return toExternal(plan.producedType(), read(plan, files()));
        }

        /** Returns all rows as sorted lines of {@link RowText}. */
        public List<String> lines() {
            return lines(snapshot());
        }

        public List<String> lines(Snapshot snapshot) {
            ReadPlan plan = ReadPlan.of(log.root(), snapshot.getMetadata());
            RowType type = plan.producedType();
            return read(plan, snapshot.getAllFiles()).stream()
                    .map(row -> RowText.of(row, type))
                    .sorted()
                    .toList();
        }

        /** Returns a version's change files, or else the files that it removes and adds. */
        public List<FileSlice> feed(long version) {
            List<FileSlice> changeFiles = new ArrayList<>();
            List<FileSlice> dataFiles = new ArrayList<>();
            for (Action action : log.readCommit(version).orElseThrow().getActions()) {
                if (action instanceof AddCdcFile cdc) {
                    changeFiles.add(FileSlice.of(cdc));
                } else if (action instanceof AddFile add && add.dataChange()) {
                    dataFiles.add(FileSlice.of(add));
                } else if (action instanceof RemoveFile remove && remove.dataChange()) {
                    dataFiles.add(FileSlice.of(remove));
                }
            }
            return changeFiles.isEmpty() ? dataFiles : changeFiles;
        }

        public List<RowData> read(ReadPlan plan, List<AddFile> files) {
            return files.stream().flatMap(file -> read(plan, FileSlice.of(file)).stream()).toList();
        }

        public List<RowData> read(ReadPlan plan, FileSlice slice) {
            List<RowData> rows = new ArrayList<>();
            for (RowBatch batch : batches(plan, slice, 0)) {
                for (int i = 0; i < batch.size(); i++) {
                    rows.add(batch.row(i));
                }
            }
            return rows;
        }

        public List<RowBatch> batches(ReadPlan plan, FileSlice slice, long firstRow) {
            List<RowBatch> batches = new ArrayList<>();
            try (DataFileReader in = DataFileReader.open(log.storage(), plan, slice, firstRow)) {
                for (RowBatch batch = in.next(); batch != null; batch = in.next()) {
                    batches.add(batch);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return batches;
        }
    }
}
