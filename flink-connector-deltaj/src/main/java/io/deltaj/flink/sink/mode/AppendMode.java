package io.deltaj.flink.sink.mode;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.log.Operation;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** Adds every row to the table. */
@Internal
public final class AppendMode implements WriteMode {
    private static final long serialVersionUID = 1L;

    public static final String NAME = "append";

    private final List<String> shuffleColumns;

    /**
     * Makes a mode that sends rows with equal values in these columns to one writer. Columns that
     * the rows lack are ignored. If no column remains, the rows are not shuffled.
     */
    public AppendMode(List<String> shuffleColumns) {
        this.shuffleColumns = List.copyOf(shuffleColumns);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public void check(TableRef table, Metadata metadata) {
        PrimaryKey.NONE.checkCanWrite(table, metadata);
    }

    @Override
    public DataStream<RowData> distribute(DataStream<RowData> input, RowType rowType) {
        List<String> names = rowType.getFieldNames();
        List<Integer> positions =
                IntStream.range(0, names.size())
                        .filter(
                                i ->
                                        shuffleColumns.stream()
                                                .anyMatch(names.get(i)::equalsIgnoreCase))
                        .boxed()
                        .toList();
        return positions.isEmpty()
                ? input
                : Shuffle.byHash(input, new PartitionHash(rowType, positions));
    }

    @Override
    public ModeWriter createWriter(WriterContext context) {
        return new Writer(context);
    }

    @Override
    public ModeCommitter createCommitter(CommitterContext context) {
        return attempt -> {
            List<AddFile> files = attempt.files();
            Operation append =
                    attempt.streaming()
                            ? Operation.of("STREAMING UPDATE").withParameter("outputMode", "Append")
                            : Operation.of("WRITE").withParameter("mode", "Append");
            return new CommitContent(files, WrittenTotals.of(files).addTo(append), true);
        };
    }

    private static final class Writer implements ModeWriter {
        private final TableRef table;
        private TableWriter files;

        Writer(WriterContext context) {
            this.table = context.spec().table();
            this.files = context.openFiles();
        }

        @Override
        public void write(RowData row) throws IOException {
            if (row.getRowKind() != RowKind.INSERT) {
                throw TableError.of(
                                table,
                                "got a row of kind %s, but its sink only appends",
                                row.getRowKind())
                        .remedy("Give the sink a primary key to write updates and deletes");
            }
            files.write(row);
        }

        @Override
        public WriteResult flush(boolean endOfInput) throws IOException {
            return new WriteResult.Appended(files.flush());
        }

        @Override
        public void changeLayout(WriterContext changed) throws IOException {
            TableWriter outdated = files;
            files = changed.openFiles();
            outdated.close();
        }

        @Override
        public long bufferedBytes() {
            return files.bufferedBytes();
        }

        @Override
        public void close() throws IOException {
            files.close();
        }
    }
}
