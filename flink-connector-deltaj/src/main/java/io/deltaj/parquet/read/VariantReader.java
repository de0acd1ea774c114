package io.deltaj.parquet.read;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.read.file.StoredField;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.read.page.ColumnReader;
import io.deltaj.parquet.read.page.PhysicalType;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.ListVector;
import io.deltaj.parquet.vector.StructVector;

import java.io.IOException;
import java.util.List;

/** Reads a shredded variant as it is stored, and then joins each row's parts. */
final class VariantReader implements FieldReader {
    private final FieldReader group;
    private final ColumnVector parts;
    private final BytesVector metadata;
    private final ShreddedValue value;
    private final VariantKeys keys = new VariantKeys();
    private final ByteSink encoded = new ByteSink();

    /** The reader {@code group} must give every column of {@code stored} in its physical type. */
    VariantReader(StoredField.Group stored, int metadataIndex, FieldReader group) {
        this.group = group;
        this.parts = physicalVector(stored);
        this.metadata = (BytesVector) ((StructVector) parts).child(metadataIndex);
        this.value = new ShreddedValue(stored, parts);
    }

    private static ColumnVector physicalVector(StoredField field) {
        List<ColumnVector> children =
                field.children().stream().map(VariantReader::physicalVector).toList();
        if (field instanceof StoredField.Repeated repeated) {
            UnreadableFile.check(!repeated.isMap(), "a variant is shredded to a map");
            return new ListVector(children.get(0));
        }
        return children.isEmpty()
                ? PhysicalType.of(field.element()).newVector()
                : new StructVector(children);
    }

    @Override
    public ColumnReader column() {
        return group.column();
    }

    @Override
    public void read(ColumnVector into, int records) throws IOException {
        parts.reset();
        group.read(parts, records);
        StructVector variants = (StructVector) into;
        for (int row = 0; row < parts.size(); row++) {
            if (parts.isNull(row)) {
                variants.appendNull();
                continue;
            }
            UnreadableFile.check(!metadata.isNull(row), "a variant has no metadata");
            keys.setMetadata(metadata.data(), metadata.start(row), metadata.length(row));
            encoded.setSize(0);
            value.write(row, keys, encoded);
            variants.child(0).appendFrom(metadata, row);
            ((BytesVector) variants.child(1)).append(encoded.bytes(), 0, encoded.size());
            variants.endRow();
        }
    }
}
