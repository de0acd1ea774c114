package io.deltaj.flink.source;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.source.split.DeltaSplit;
import io.deltaj.flink.source.split.PlannedSlice;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.connector.testutils.source.reader.SourceReaderTestBase;
import org.apache.flink.connector.testutils.source.reader.TestingReaderContext;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Flink's own suite for readers, which wants integers where this reader emits rows. */
class ReaderSuiteTest extends SourceReaderTestBase<DeltaSplit> {
    private Table table;

    @BeforeEach
    void createTable(@TempDir Path folder) {
        table = Fixtures.ids(folder);
    }

    @Override
    @SuppressWarnings("unchecked")
    protected SourceReader<Integer, DeltaSplit> createReader() {
        SourceReader<RowData, DeltaSplit> reader =
                Fixtures.source(table).build().createReader(new TestingReaderContext());
        return proxy(
                SourceReader.class,
                (self, method, args) ->
                        method.getName().equals("pollNext")
                                ? reader.pollNext(asIntegers((ReaderOutput<Integer>) args[0]))
                                : method.invoke(reader, args));
    }

    @SuppressWarnings("unchecked")
    private static ReaderOutput<RowData> asIntegers(ReaderOutput<Integer> output) {
        return proxy(
                ReaderOutput.class,
                (self, method, args) -> {
                    if (method.getName().equals("collect")) {
                        output.collect((int) ((RowData) args[0]).getLong(0));
                    }
                    return method.getName().equals("createOutputForSplit") ? self : null;
                });
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(
                Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    @Override
    protected List<DeltaSplit> getSplits(int count, int rows, Boundedness boundedness) {
        Assumptions.assumeTrue(boundedness == Boundedness.BOUNDED, "Every file has an end.");
        return IntStream.range(0, count).mapToObj(i -> getSplit(i, rows, boundedness)).toList();
    }

    @Override
    protected DeltaSplit getSplit(int index, int rows, Boundedness boundedness) {
        AddFile file = table.write(Fixtures.rows((long) index * rows, (index + 1L) * rows)).get(0);
        ReadCursor place =
                ReadCursor.snapshot(0)
                        .at(FilePosition.startOf(FilePosition.Part.ROWS, index, file.path()));
        return DeltaSplit.of(List.of(new PlannedSlice(place, FileSlice.of(file), false)));
    }

    @Override
    protected long getNextRecordIndex(DeltaSplit split) {
        return split.slices().get(0).position().firstRow();
    }
}
