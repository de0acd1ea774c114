package io.deltaj.parquet.read;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.read.convert.LegacyCalendar;
import io.deltaj.parquet.read.convert.StoredType;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.StoredField;

import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;

/** Derives a file's field types from the file alone, without a table's schema. */
final class OwnFields {
    private final LegacyCalendar calendar;

    OwnFields(CheckedFooter file) {
        this.calendar = new LegacyCalendar(file, ZoneId::systemDefault);
    }

    /** Leaves out the fields that no field type can hold. */
    List<Field> of(List<StoredField> stored) {
        List<Field> fields = new ArrayList<>();
        for (StoredField field : stored) {
            FieldType type = typeOf(field);
            SchemaElement element = field.element();
            if (type != null) {
                fields.add(
                        new Field(
                                field.name(),
                                type,
                                element.repetition_type == FieldRepetitionType.OPTIONAL,
                                element.isSetField_id() ? element.field_id : null));
            }
        }
        return fields;
    }

    @Nullable FieldType typeOf(StoredField field) {
        SchemaElement element = field.element();
        if (field instanceof StoredField.Leaf) {
            StoredType stored = StoredType.of(element, calendar);
            return stored == null ? null : stored.type();
        }
        List<Field> children = of(field.children());
        if (!(field instanceof StoredField.Repeated repeated)) {
            return element.isSetLogicalType() && element.logicalType.isSetVARIANT()
                    ? FieldType.Simple.VARIANT
                    : new FieldType.Struct(children);
        }
        if (repeated.isMap()) {
            return children.size() == 2
                    ? new FieldType.MapOf(children.get(0), children.get(1))
                    : null;
        }
        return children.isEmpty() ? null : new FieldType.ListOf(children.get(0));
    }
}
