package io.deltaj.parquet.write;

import io.deltaj.common.DeltaException;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Simple;
import io.deltaj.parquet.write.FieldWriter.Place;
import io.deltaj.storage.Location;

import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.DateType;
import org.apache.parquet.format.DecimalType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.IntType;
import org.apache.parquet.format.ListType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.MapType;
import org.apache.parquet.format.MicroSeconds;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.StringType;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.TimestampType;
import org.apache.parquet.format.Type;

import java.util.ArrayList;
import java.util.List;

/** Lays fields out as Spark does, giving the file's schema, its columns and their writers. */
final class ParquetLayout {
    final List<SchemaElement> schema = new ArrayList<>();
    final List<Leaf> leaves = new ArrayList<>();
    final List<FieldWriter> writers;

    private final Location file;

    ParquetLayout(Location file, List<Field> fields) {
        this.file = file;
        SchemaElement root = new SchemaElement("table");
        schema.add(root);
        this.writers = addFields(root, fields, new Place(List.of(), 0, 0));
    }

    private List<FieldWriter> addFields(SchemaElement group, List<Field> fields, Place place) {
        List<FieldWriter> children = new ArrayList<>();
        int stored = 0;
        for (Field field : fields) {
            children.add(add(field, place));
            stored += field.type() == Simple.VOID ? 0 : 1;
        }
        if (stored == 0) {
            throw refusal(place, "has no field that is not void");
        }
        group.setNum_children(stored);
        return children;
    }

    private FieldWriter add(Field field, Place parent) {
        Place place = below(parent, field.name(), field.nullable() ? 1 : 0, 0);
        FieldType type = field.type();
        if (type == Simple.VOID) {
            if (place.repetition() > 0) {
                throw refusal(place, "is void inside an array or map");
            }
            return new FieldWriter(file, field, place, List.of(), -1);
        }
        SchemaElement element =
                addElement(
                        field.name(),
                        field.nullable()
                                ? FieldRepetitionType.OPTIONAL
                                : FieldRepetitionType.REQUIRED);
        if (field.id() != null) {
            element.setField_id(field.id());
        }
        List<FieldWriter> children;
        if (type instanceof FieldType.Struct struct) {
            children = addFields(element, struct.fields(), place);
        } else if (type instanceof FieldType.ListOf list) {
            annotate(element, ConvertedType.LIST, LogicalType.LIST(new ListType()));
            Field item = list.element();
            children =
                    addEntries(
                            element,
                            "list",
                            place,
                            new Field("element", item.type(), item.nullable(), item.id()));
        } else if (type instanceof FieldType.MapOf map) {
            annotate(element, ConvertedType.MAP, LogicalType.MAP(new MapType()));
            Field key = new Field("key", map.key().type(), false, map.key().id());
            Field value =
                    new Field(
                            "value", map.value().type(), map.value().nullable(), map.value().id());
            children = addEntries(element, "key_value", place, key, value);
        } else if (type == Simple.VARIANT) {
            // Value comes first in the file, and no annotation: older readers fail on an unknown
            // one.
            List<Field> parts = FieldType.VARIANT_PARTS.fields();
            List<FieldWriter> stored =
                    addFields(element, List.of(parts.get(1), parts.get(0)), place);
            children = List.of(stored.get(1), stored.get(0));
        } else {
            Leaf leaf = new Leaf(place.path(), type, place.definition(), place.repetition());
            describe(element, leaf);
            leaves.add(leaf);
            return new FieldWriter(file, field, place, List.of(), leaves.size() - 1);
        }
        return new FieldWriter(file, field, place, children, -1);
    }

    private List<FieldWriter> addEntries(
            SchemaElement outer, String name, Place place, Field... parts) {
        outer.setNum_children(1);
        SchemaElement entries = addElement(name, FieldRepetitionType.REPEATED);
        return addFields(entries, List.of(parts), below(place, name, 1, 1));
    }

    private SchemaElement addElement(String name, FieldRepetitionType repetition) {
        SchemaElement element = new SchemaElement(name).setRepetition_type(repetition);
        schema.add(element);
        return element;
    }

    private Place below(Place parent, String name, int definition, int repetition) {
        if (parent.path().size() == FieldType.MAX_STORED_DEPTH) {
            throw refusal(parent, "is nested too deeply");
        }
        List<String> path = new ArrayList<>(parent.path());
        path.add(name);
        return new Place(
                List.copyOf(path),
                parent.definition() + definition,
                parent.repetition() + repetition);
    }

    private static void describe(SchemaElement element, Leaf leaf) {
        element.setType(leaf.physicalType());
        if (leaf.type() instanceof FieldType.Decimal decimal) {
            annotate(
                    element.setPrecision(decimal.precision()).setScale(decimal.scale()),
                    ConvertedType.DECIMAL,
                    LogicalType.DECIMAL(new DecimalType(decimal.scale(), decimal.precision())));
            if (leaf.physicalType() == Type.FIXED_LEN_BYTE_ARRAY) {
                element.setType_length(leaf.width());
            }
            return;
        }
        switch ((Simple) leaf.type()) {
            case INT8 -> annotate(element, ConvertedType.INT_8, signed(Byte.SIZE));
            case INT16 -> annotate(element, ConvertedType.INT_16, signed(Short.SIZE));
            case STRING ->
                    annotate(element, ConvertedType.UTF8, LogicalType.STRING(new StringType()));
            case DATE -> annotate(element, ConvertedType.DATE, LogicalType.DATE(new DateType()));
            case TIMESTAMP -> annotate(element, ConvertedType.TIMESTAMP_MICROS, micros(true));
            case TIMESTAMP_NTZ -> annotate(element, ConvertedType.TIMESTAMP_MICROS, micros(false));
            default -> {}
        }
    }

    private static LogicalType signed(int bits) {
        return LogicalType.INTEGER(new IntType((byte) bits, true));
    }

    private static LogicalType micros(boolean instant) {
        return LogicalType.TIMESTAMP(
                new TimestampType(instant, TimeUnit.MICROS(new MicroSeconds())));
    }

    private static void annotate(SchemaElement element, ConvertedType older, LogicalType newer) {
        element.setConverted_type(older).setLogicalType(newer);
    }

    private DeltaException refusal(Place place, String problem) {
        String what =
                place.path().isEmpty() ? "the schema" : "`" + String.join(".", place.path()) + "`";
        return new DeltaException(
                "Cannot write %s: %s %s, which Parquet cannot store. Change the table's schema."
                        .formatted(file, what, problem));
    }
}
