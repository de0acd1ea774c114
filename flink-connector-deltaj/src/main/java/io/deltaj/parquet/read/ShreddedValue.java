package io.deltaj.parquet.read;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.read.VariantContainers.Member;
import io.deltaj.parquet.read.file.StoredField;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.ListVector;
import io.deltaj.parquet.vector.StructVector;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A group of {@code value} and {@code typed_value}, either of which may be absent: a whole variant,
 * an object's member or an array's element. It is bound to vectors of the physical types.
 */
final class ShreddedValue {
    private final String name;
    private @Nullable BytesVector untyped;
    private @Nullable ColumnVector typed;
    private @Nullable VariantScalars scalars;

    /** The members of a typed object, or the one element of a typed array. */
    private final List<ShreddedValue> parts = new ArrayList<>();

    private final Set<String> shreddedKeys = new HashSet<>();

    ShreddedValue(StoredField group, ColumnVector vector) {
        UnreadableFile.check(group instanceof StoredField.Group, "a shredded variant is no group");
        this.name = group.name();
        for (int i = 0; i < group.children().size(); i++) {
            StoredField child = group.children().get(i);
            ColumnVector column = ((StructVector) vector).child(i);
            if (child.name().equals("value")) {
                UnreadableFile.check(
                        column instanceof BytesVector, "a variant's value is not binary");
                untyped = (BytesVector) column;
            } else if (child.name().equals("typed_value")) {
                bindTyped(child, column);
            }
        }
    }

    private void bindTyped(StoredField field, ColumnVector vector) {
        typed = vector;
        if (field instanceof StoredField.Leaf leaf) {
            scalars = new VariantScalars(leaf, vector);
        } else if (vector instanceof ListVector list) {
            parts.add(new ShreddedValue(field.children().get(0), list.elements()));
        } else {
            UnreadableFile.check(vector instanceof StructVector, "a variant is shredded to a map");
            for (int i = 0; i < field.children().size(); i++) {
                shreddedKeys.add(field.children().get(i).name());
                parts.add(
                        new ShreddedValue(
                                field.children().get(i), ((StructVector) vector).child(i)));
            }
        }
    }

    private boolean isMissing(int row) {
        return (typed == null || typed.isNull(row)) && (untyped == null || untyped.isNull(row));
    }

    /** Appends a row's encoded value; a variant null if it has none. */
    void write(int row, VariantKeys keys, ByteSink out) {
        if (typed != null && !typed.isNull(row)) {
            if (scalars != null) {
                scalars.write(row, out);
            } else if (typed instanceof ListVector list) {
                writeArray(list, row, keys, out);
            } else {
                writeObject(row, keys, out);
            }
        } else if (untyped != null && !untyped.isNull(row)) {
            out.write(untyped.data(), untyped.start(row), untyped.length(row));
        } else {
            VariantScalars.writeNull(out);
        }
    }

    private void writeArray(ListVector list, int row, VariantKeys keys, ByteSink out) {
        int start = out.size();
        int[] offsets = new int[list.length(row)];
        for (int i = 0; i < offsets.length; i++) {
            offsets[i] = out.size() - start;
            parts.get(0).write(list.start(row) + i, keys, out);
        }
        VariantContainers.endArray(offsets, start, out);
    }

    private void writeObject(int row, VariantKeys keys, ByteSink out) {
        int start = out.size();
        List<Member> members = new ArrayList<>();
        if (untyped != null && !untyped.isNull(row)) {
            VariantContainers.copyMembers(untyped.getBytes(row), members, out);
            // Some writers repeat a shredded key here, which the format forbids. The shredded
            // column wins.
            members.removeIf(member -> shreddedKeys.contains(keys.nameOf(member.id())));
        }
        for (ShreddedValue member : parts) {
            if (!member.isMissing(row)) {
                members.add(new Member(keys.idOf(member.name), out.size() - start));
                member.write(row, keys, out);
            }
        }
        VariantContainers.endObject(members, keys, start, out);
    }
}
