package io.deltaj.flink.sync.alter;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Storage;

import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The added columns in which the stored rows get a value, and those values. */
record Fill(StructType columns, RowData values) {
    /** Encodes those of a source's defaults whose columns the table lacks. */
    static byte[] encode(Metadata current, StructType schema, RowType source, RowData defaults) {
        RowType type = TypeMapping.toFlink(schema);
        GenericRowData row = new GenericRowData(schema.size());
        boolean any = false;
        for (int i = 0; i < schema.size(); i++) {
            if (!defaults.isNullAt(i) && current.schema().indexOf(schema.get(i).name()) < 0) {
                // A binary row lays a timestamp out by its precision, which Delta's type lacks.
                Object value = FlinkValues.toDelta(defaults, i, source.getTypeAt(i));
                row.setField(i, FlinkValues.toFlink(value, type.getTypeAt(i)));
                any = true;
            }
        }
        return any ? bytesOf(type, row) : new byte[0];
    }

    static byte[] bytesOf(RowType type, RowData row) {
        BinaryRowData binary = new RowDataSerializer(type).toBinaryRow(row);
        return BinarySegmentUtils.copyToBytes(
                binary.getSegments(), binary.getOffset(), binary.getSizeInBytes());
    }

    /** Takes an alteration whose fill is not empty. */
    static Fill of(Alteration.Extend extend) {
        StructType schema = extend.schema();
        BinaryRowData row = new BinaryRowData(schema.size());
        row.pointTo(MemorySegmentFactory.wrap(extend.fill()), 0, extend.fill().length);
        int[] given = IntStream.range(0, schema.size()).filter(i -> !row.isNullAt(i)).toArray();
        return new Fill(
                new StructType(Arrays.stream(given).mapToObj(schema::get).toList()),
                ProjectedRowData.from(given).replaceRow(row));
    }

    RowType rowType() {
        return TypeMapping.toFlink(columns);
    }

    /** Throws what writing the values would throw, such as for a timestamp out of range. */
    void checkWritable(TableOptions options, Storage storage, Protocol protocol) {
        FileSettings files = FileSettings.of(options, Metadata.of(columns), protocol, List.of());
        try (TableWriter writer =
                TableWriter.open(
                        storage, WritePlan.of(files, rowType()), WriterResources.standalone())) {
            writer.check(values);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
