package io.deltaj.parquet;

import static io.deltaj.log.schema.PrimitiveType.BINARY;
import static io.deltaj.log.schema.PrimitiveType.DOUBLE;
import static io.deltaj.log.schema.PrimitiveType.FLOAT;
import static io.deltaj.log.schema.PrimitiveType.INTEGER;
import static io.deltaj.log.schema.PrimitiveType.LONG;
import static io.deltaj.log.schema.PrimitiveType.STRING;
import static io.deltaj.parquet.OurFiles.column;
import static io.deltaj.parquet.OurFiles.row;
import static io.deltaj.parquet.OurFiles.rowsOf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.ParquetSchemas;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.parquet.read.ParquetReader;
import io.deltaj.parquet.read.ReadOptions;
import io.deltaj.parquet.read.RowGroupStats;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

class ReaderTest {
    @TempDir Path folder;

    private Path file() {
        return folder.resolve("file");
    }

    private List<Object> read(StructType schema, ReadOptions options) throws IOException {
        return OurFiles.read(OurFiles.open(file()), schema, options);
    }

    /** Writes the numbers below 1000, a hundred to a row group. */
    private long writeNumbers() throws IOException {
        List<?> rows = LongStream.range(0, 1000).mapToObj(OurFiles::row).toList();
        return OurFiles.write(file(), column(LONG), rows, Compression.NONE, 100).status().size();
    }

    private static StructField withId(String name, DataType type, long id) {
        return new StructField(name, type, true, Map.of(FieldKeys.PARQUET_FIELD_ID, id));
    }

    @Test
    void fieldsAreFoundInAnyOrderAndCaseAndMissingOnesAreNull() throws IOException {
        OurFiles.write(
                file(),
                StructType.of().add("a", LONG).add("B", STRING).add("b", STRING),
                List.of(row(1L, "upper", "lower")));
        StructType wanted =
                StructType.of()
                        .add("new", column(new ArrayType(LONG, true)))
                        .add("b", STRING)
                        .add("A", LONG);

        assertThat(OurFiles.read(file(), wanted)).containsExactly(row(null, "lower", 1L));
    }

    @Test
    void aStructWhoseRequestedFieldsAreAllMissingKeepsItsOwnNullness() throws IOException {
        StructType stored = StructType.of().add("old", new ArrayType(LONG, true));
        StructType wanted = StructType.of().add("new", STRING);
        List<Object> oldValue = List.of(List.of(1L, 2L));
        List<Object> newValue = Collections.singletonList(null);
        OurFiles.write(
                file(),
                StructType.of()
                        .add("s", stored)
                        .add("list", new ArrayType(stored, true))
                        .add("map", new MapType(LONG, stored, true)),
                List.of(
                        row(oldValue, row(null, oldValue), Map.of(1L, oldValue)),
                        row(null, List.of(), null)));

        assertThat(
                        OurFiles.read(
                                file(),
                                StructType.of()
                                        .add("s", wanted)
                                        .add("list", new ArrayType(wanted, true))
                                        .add("map", new MapType(LONG, wanted, true))))
                .containsExactly(
                        row(newValue, row(null, newValue), Map.of(1L, newValue)),
                        row(null, List.of(), null));
    }

    @Test
    void idsWinOverNamesAndFieldsWithoutAnIdGoByName() throws IOException {
        StructType stored =
                StructType.of(
                                withId("a", StructType.of(withId("x", LONG, 3)), 1),
                                withId("b", LONG, 2))
                        .add("_change_type", STRING);
        OurFiles.write(file(), stored, List.of(row(row(7L), 8L, "insert")));
        StructType wanted =
                StructType.of(
                                withId("a", LONG, 2),
                                withId("z", StructType.of(withId("y", LONG, 3)), 1),
                                withId("b", LONG, 9))
                        .add("_change_type", STRING);

        assertThat(read(wanted, ReadOptions.DEFAULT.withMatchById(true)))
                .containsExactly(row(8L, row(7L), null, "insert"));
    }

    @Test
    void aFileWithoutIdsIsRefusedWhenReadById() throws IOException {
        writeNumbers();

        assertThatThrownBy(
                        () ->
                                read(
                                        StructType.of(withId("c", LONG, 1)),
                                        ReadOptions.DEFAULT.withMatchById(true)))
                .isInstanceOf(DeltaException.class)
                .hasMessageContainingAll(file().toString(), "no field ids");
    }

    @Test
    void rangesThatTileAFileReadEachRowOnce() throws IOException {
        long size = writeNumbers();

        for (long step : List.of(size / 2, size / 7, 301L)) {
            List<Object> rows = new ArrayList<>();
            for (long start = 0; start < size; start += step) {
                List<Object> part =
                        read(column(LONG), ReadOptions.DEFAULT.withRange(start, start + step));
                assertThat(part).hasSizeLessThan(1000);
                rows.addAll(part);
            }
            assertThat(rows).isEqualTo(OurFiles.read(file(), column(LONG)));
        }
    }

    @Test
    void batchesKnowTheirRowIndexesAfterSkippedRowsAndGroups() throws IOException {
        writeNumbers();
        ReadOptions options =
                ReadOptions.DEFAULT
                        .withFirstRow(275)
                        .withBatchRows(64)
                        .withRowGroupFilter(
                                group ->
                                        (Long) group.column(List.of("c")).orElseThrow().min() % 200
                                                == 0);

        List<ColumnBatch> batches = batches(column(LONG), options);

        assertThat(batches)
                .extracting(ColumnBatch::firstRowIndex)
                .containsExactly(275L, 400L, 464L, 600L, 664L, 800L, 864L);
        assertThat(batches)
                .allMatch(
                        batch ->
                                OurFiles.rows(batch, column(LONG))
                                        .get(0)
                                        .equals(row(batch.firstRowIndex())));
    }

    @Test
    void rowsAreCountedWithoutAnyColumn() throws IOException {
        writeNumbers();

        assertThat(batches(StructType.of(), ReadOptions.DEFAULT.withFirstRow(875)))
                .extracting(ColumnBatch::size)
                .containsExactly(25, 100);
    }

    private List<ColumnBatch> batches(StructType schema, ReadOptions options) throws IOException {
        List<ColumnBatch> batches = new ArrayList<>();
        try (ParquetReader reader =
                ParquetReader.open(OurFiles.open(file()), ParquetSchemas.fields(schema), options)) {
            for (ColumnBatch batch = reader.next(); batch != null; batch = reader.next()) {
                batches.add(batch);
            }
        }
        return batches;
    }

    @Test
    void rowGroupStatisticsComeInTheRequestedTypes() throws IOException {
        OurFiles.write(
                file(),
                StructType.of()
                        .add("s", column(INTEGER))
                        .add("f", FLOAT)
                        .add("nan", DOUBLE)
                        .add("list", new ArrayType(LONG, true)),
                List.of(row(row(3), 0f, Double.NaN, null), row(null, 1.5f, 1.0, List.of(1L))));
        StructType wanted =
                StructType.of()
                        .add("S", StructType.of().add("new", LONG))
                        .add("S", column(LONG))
                        .add("f", DOUBLE)
                        .add("nan", DOUBLE)
                        .add("list", new ArrayType(LONG, true))
                        .add("gone", column(STRING));
        List<RowGroupStats> groups = new ArrayList<>();
        read(wanted, ReadOptions.DEFAULT.withRowGroupFilter(groups::add));
        RowGroupStats group = groups.get(0);

        assertThat(group.column(List.of("S", "c"))).contains(new LeafStats(3L, 3L, 1, false));
        assertThat(group.column(List.of("f"))).contains(new LeafStats(-0.0, 1.5, 0, false));
        assertThat(group.column(List.of("nan"))).contains(new LeafStats(null, null, 0, true));
        assertThat(group.column(List.of("S", "new"))).contains(new LeafStats(null, null, 2, false));
        assertThat(group.column(List.of("gone", "c")))
                .contains(new LeafStats(null, null, 2, false));
        assertThat(List.of(List.of("list"), List.of("S"), List.of("unasked")))
                .allMatch(path -> group.column(path).isEmpty());
    }

    @Test
    void theFooterDescribesTheFieldsThatWereWritten() throws IOException {
        StructType schema =
                StructType.of()
                        .add("s", column(new MapType(STRING, new ArrayType(DOUBLE, false), true)));
        OurFiles.write(file(), schema, rowsOf(null, null));

        try (InputFile input = OurFiles.open(file())) {
            ParquetFooter footer = ParquetFooter.read(input);
            assertThat(ParquetSchemas.schema(footer.fields())).isEqualTo(schema);
            assertThat(footer.rowCount()).isEqualTo(2);
        }
    }

    @Test
    void wideRowsComeInSmallBatches() throws IOException {
        List<?> rows =
                IntStream.range(0, 100).mapToObj(i -> row((Object) new byte[200_000 + i])).toList();
        OurFiles.write(file(), column(BINARY), rows);

        try (ParquetReader reader =
                ParquetReader.open(
                        OurFiles.open(file()),
                        ParquetSchemas.fields(column(BINARY)),
                        ReadOptions.DEFAULT)) {
            assertThat(reader.next().dataSize()).isBetween(1L << 20, 5L << 20);
        }
    }

    @Test
    void neighbouringColumnsAreFetchedInOneReadAndStorageErrorsStayIoErrors() throws IOException {
        StructType schema =
                new StructType(
                        IntStream.range(0, 30)
                                .mapToObj(i -> new StructField("c" + i, LONG, true))
                                .toList());
        List<?> rows = LongStream.range(0, 2000).mapToObj(i -> Collections.nCopies(30, i)).toList();
        OurFiles.write(file(), schema, rows, Compression.NONE, 1000);
        FaultyStorage storage = new FaultyStorage();
        Location location = Location.parse(storage.path(file()));

        assertThat(OurFiles.read(storage.open(location), schema, ReadOptions.DEFAULT))
                .isEqualTo(rows);
        assertThat(storage.takeCalls())
                .as("the footer and two row groups")
                .filteredOn(call -> call.op() == Op.READ_RANGE)
                .hasSize(3);

        try (ParquetReader reader =
                ParquetReader.open(
                        storage.open(location),
                        ParquetSchemas.fields(schema),
                        ReadOptions.DEFAULT)) {
            storage.before(FaultyStorage.failOnce(Op.READ_RANGE, "file"));
            assertThatThrownBy(reader::next).isInstanceOf(IOException.class);
            assertThatThrownBy(reader::next).isInstanceOf(IllegalStateException.class);
        }
    }
}
