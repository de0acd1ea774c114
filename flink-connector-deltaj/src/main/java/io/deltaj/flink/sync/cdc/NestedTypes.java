package io.deltaj.flink.sync.cdc;

import org.apache.flink.cdc.common.data.ArrayData;
import org.apache.flink.cdc.common.data.MapData;
import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.types.DataField;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypeRoot;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Makes the {@link CdcType} of an array, map or row from those of its parts. */
final class NestedTypes {
    private NestedTypes() {}

    static CdcType array(DataType element) {
        Elements elements = new Elements(element);
        return new CdcType(
                new ArrayType(elements.type.stored()),
                value -> new GenericArrayData(elements.convert((ArrayData) value)),
                value -> elements.print((ArrayData) value).toString());
    }

    static CdcType map(DataType key, DataType value) {
        Elements keys = new Elements(key);
        Elements values = new Elements(value);
        return new CdcType(
                new MapType(keys.type.stored(), values.type.stored()),
                map -> {
                    Object[] names = keys.convert(((MapData) map).keyArray());
                    Object[] contents = values.convert(((MapData) map).valueArray());
                    Map<Object, Object> entries = new LinkedHashMap<>();
                    for (int i = 0; i < names.length; i++) {
                        entries.put(names[i], contents[i]);
                    }
                    return new GenericMapData(entries);
                },
                map ->
                        keys.print(((MapData) map).keyArray())
                                + "="
                                + values.print(((MapData) map).valueArray()));
    }

    static CdcType row(List<DataField> fields) {
        List<CdcType> types = new ArrayList<>();
        List<RecordData.FieldGetter> getters = new ArrayList<>();
        List<RowType.RowField> stored = new ArrayList<>();
        for (DataField field : fields) {
            CdcType type = CdcType.of(field.getType());
            getters.add(RecordData.createFieldGetter(field.getType().nullable(), types.size()));
            types.add(type);
            stored.add(
                    new RowType.RowField(field.getName(), type.stored(), field.getDescription()));
        }
        return new CdcType(
                new RowType(stored),
                value -> {
                    GenericRowData row = new GenericRowData(types.size());
                    for (int i = 0; i < types.size(); i++) {
                        row.setField(
                                i,
                                types.get(i)
                                        .convert(
                                                getters.get(i).getFieldOrNull((RecordData) value)));
                    }
                    return row;
                },
                value ->
                        IntStream.range(0, types.size())
                                .mapToObj(
                                        i ->
                                                types.get(i)
                                                        .print(
                                                                getters.get(i)
                                                                        .getFieldOrNull(
                                                                                (RecordData)
                                                                                        value)))
                                .collect(Collectors.joining(", ", "(", ")")));
    }

    /** Reads the elements of an array, or the keys or values of a map. */
    private static final class Elements {
        private final CdcType type;
        private final ArrayData.ElementGetter getter;

        Elements(DataType element) {
            type = CdcType.of(element);
            getter =
                    element.is(DataTypeRoot.VARIANT)
                            ? (array, position) -> {
                                throw new CdcType.Unstorable(
                                        "a VARIANT in an array or map, which Flink CDC cannot read");
                            }
                            : ArrayData.createElementGetter(element.nullable());
        }

        Object[] convert(ArrayData array) {
            Object[] values = new Object[array.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = type.convert(getter.getElementOrNull(array, i));
            }
            return values;
        }

        List<String> print(ArrayData array) {
            return IntStream.range(0, array.size())
                    .mapToObj(
                            i ->
                                    type.stored().is(LogicalTypeRoot.VARIANT)
                                            ? "?"
                                            : type.print(getter.getElementOrNull(array, i)))
                    .toList();
        }
    }
}
