package io.deltaj.parquet.read;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Simple;
import io.deltaj.parquet.read.convert.Conversion;
import io.deltaj.parquet.read.convert.LegacyCalendar;
import io.deltaj.parquet.read.convert.StoredType;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.StoredField;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.read.page.ColumnReader;
import io.deltaj.parquet.read.page.PhysicalType;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The readers that give one file's values for the requested fields. */
final class ProjectedReaders {
    private final InputFile file;
    private final CheckedFooter stored;
    private final LegacyCalendar calendar;
    private final boolean byId;
    private final boolean keepPages;
    private final List<ColumnReader> columns = new ArrayList<>();
    private final List<Field> fields;
    private final List<@Nullable FieldReader> readers;

    ProjectedReaders(
            InputFile file,
            CheckedFooter stored,
            LegacyCalendar calendar,
            List<Field> fields,
            boolean byId,
            boolean keepPages) {
        this.file = file;
        this.stored = stored;
        this.calendar = calendar;
        this.byId = byId;
        this.keepPages = keepPages;
        this.fields = fields;
        this.readers = match(fields, stored.fields());
    }

    /** Returns every stored column that is read. */
    List<ColumnReader> columns() {
        return columns;
    }

    List<ColumnChunk> chunksIn(CheckedFooter.Group group) {
        return columns.stream().map(column -> group.columns().get(column.leaf().column())).toList();
    }

    /** Fills an empty batch. */
    void read(ColumnBatch batch, int records) throws IOException {
        for (int i = 0; i < readers.size(); i++) {
            FieldReader reader = readers.get(i);
            if (reader == null) {
                batch.column(i).appendNulls(records);
            } else {
                reader.read(batch.column(i), records);
            }
        }
        batch.endRows(records);
    }

    /** Returns the statistics of the requested fields. */
    FooterStats stats() {
        return new FooterStats(stored, calendar, fields, readers);
    }

    private List<@Nullable FieldReader> match(List<Field> wanted, List<StoredField> candidates) {
        FieldMatcher matcher = new FieldMatcher(candidates, byId);
        List<@Nullable FieldReader> matched = new ArrayList<>(wanted.size());
        for (Field field : wanted) {
            matched.add(reader(field.type(), matcher.find(field)));
        }
        return matched;
    }

    private @Nullable FieldReader reader(FieldType wanted, @Nullable StoredField field) {
        if (field == null || wanted == Simple.VOID) {
            return null;
        } else if (field instanceof StoredField.Leaf leaf) {
            return primitive(wanted, leaf);
        } else if (field instanceof StoredField.Repeated repeated) {
            return repeated(wanted, repeated);
        } else if (wanted instanceof FieldType.Struct struct) {
            return new StructReader(
                    field.nesting(), children(field, match(struct.fields(), field.children())));
        } else if (wanted == Simple.VARIANT) {
            return variant((StoredField.Group) field);
        }
        throw mismatch(wanted, field);
    }

    private @Nullable FieldReader primitive(FieldType wanted, StoredField.Leaf leaf) {
        StoredType type = StoredType.of(leaf.element(), calendar);
        if (type != null && type.type() == Simple.VOID) {
            return null;
        }
        Conversion conversion = type == null ? null : type.to(wanted);
        if (conversion == null) {
            throw mismatch(wanted, leaf);
        }
        return primitive(leaf, conversion, keepPages);
    }

    private FieldReader primitive(StoredField.Leaf leaf, Conversion conversion, boolean keep) {
        ColumnVector physical = PhysicalType.of(leaf.element()).newVector();
        boolean pointsIntoPages = physical instanceof BytesVector && !conversion.isNeeded();
        return new PrimitiveReader(column(leaf, keep && pointsIntoPages), conversion, physical);
    }

    private FieldReader repeated(FieldType wanted, StoredField.Repeated field) {
        List<StoredField> parts = field.children();
        List<@Nullable FieldReader> matched = new ArrayList<>();
        if (wanted instanceof FieldType.ListOf list && !field.isMap()) {
            matched.add(reader(list.element().type(), parts.get(0)));
        } else if (wanted instanceof FieldType.MapOf map && field.isMap()) {
            matched.add(reader(map.key().type(), parts.get(0)));
            matched.add(reader(map.value().type(), parts.size() > 1 ? parts.get(1) : null));
        } else {
            throw mismatch(wanted, field);
        }
        return new RepeatedReader(field.nesting(), children(field, matched));
    }

    private FieldReader variant(StoredField.Group group) {
        List<String> names = group.children().stream().map(StoredField::name).toList();
        int metadata = names.indexOf("metadata");
        if (metadata < 0
                || !(group.children().get(metadata) instanceof StoredField.Leaf leaf)
                || leaf.element().type != Type.BYTE_ARRAY
                || !(names.contains("value") || names.contains("typed_value"))) {
            throw mismatch(Simple.VARIANT, group);
        }
        if (names.contains("typed_value")
                || !group.children().stream()
                        .allMatch(
                                part ->
                                        part.element().repetition_type
                                                == FieldRepetitionType.REQUIRED)) {
            return new VariantReader(group, metadata, asStored(group));
        }
        return new StructReader(
                group.nesting(),
                children(group, match(FieldType.VARIANT_PARTS.fields(), group.children())));
    }

    private FieldReader asStored(StoredField field) {
        if (field instanceof StoredField.Leaf leaf) {
            return primitive(leaf, Conversion.NONE, false);
        }
        List<@Nullable FieldReader> all = new ArrayList<>();
        field.children().forEach(child -> all.add(asStored(child)));
        return field instanceof StoredField.Repeated
                ? new RepeatedReader(field.nesting(), children(field, all))
                : new StructReader(field.nesting(), children(field, all));
    }

    private Children children(StoredField parent, List<@Nullable FieldReader> matched) {
        for (FieldReader reader : matched) {
            if (reader != null) {
                return new Children(matched, reader.column());
            }
        }
        return new Children(matched, column(parent.firstLeaf(), false));
    }

    private ColumnReader column(StoredField.Leaf leaf, boolean keep) {
        ColumnReader column = new ColumnReader(file, leaf, keep);
        columns.add(column);
        return column;
    }

    private UnreadableFile mismatch(FieldType wanted, StoredField field) {
        FieldType own = new OwnFields(stored).typeOf(field);
        String name =
                field instanceof StoredField.Leaf leaf
                        ? String.join(".", leaf.path())
                        : field.name();
        return UnreadableFile.refused(
                "its field `%s` is %s, which cannot be read as %s. Make the schema and the file agree."
                        .formatted(name, own == null ? "of a type that Delta lacks" : own, wanted));
    }
}
