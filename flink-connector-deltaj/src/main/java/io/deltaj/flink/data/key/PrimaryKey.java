package io.deltaj.flink.data.key;

import io.deltaj.common.Spelling;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.logical.RowType;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The columns that identify a row. Names match in any letter case, as Delta's do. A key without
 * columns means that the table, or the job, has no key.
 *
 * @see StoredKey the form that a table keeps in its properties
 */
@Internal
public record PrimaryKey(List<String> columns) implements Serializable {
    public static final PrimaryKey NONE = new PrimaryKey(List.of());

    public PrimaryKey {
        columns = List.copyOf(columns);
    }

    /** Returns the key of a table's DDL. */
    public static PrimaryKey declaredIn(ResolvedSchema schema) {
        return schema.getPrimaryKey().map(key -> new PrimaryKey(key.getColumns())).orElse(NONE);
    }

    /** Returns the key that a table stores, or none if it {@linkplain StoredKey#isBroken broke}. */
    public static PrimaryKey storedIn(Object table, Metadata metadata) {
        return StoredKey.read(table, metadata).map(StoredKey::key).orElse(NONE);
    }

    /** Returns this key, or the table's stored key if this one is empty. */
    public PrimaryKey orStoredIn(Object table, Metadata metadata) {
        return isEmpty() ? storedIn(table, metadata) : this;
    }

    public boolean isEmpty() {
        return columns.isEmpty();
    }

    public boolean contains(String column) {
        return columns.stream().anyMatch(column::equalsIgnoreCase);
    }

    /** Returns whether both keys have the same columns, in any order. */
    public boolean matches(PrimaryKey other) {
        return Set.copyOf(foldedColumns()).equals(Set.copyOf(other.foldedColumns()));
    }

    /** Returns the names in a form that does not depend on their letter case. */
    public List<String> foldedColumns() {
        return columns.stream().map(FieldWalker::fold).toList();
    }

    /** Returns the defaults of a new table with this key: upserts need deletion vectors. */
    public Map<String, String> newTableProperties() {
        return isEmpty() ? Map.of() : Map.of(TableProperty.DELETION_VECTORS.key(), "true");
    }

    /**
     * Returns this key with the row type's spelling of its columns. They are sorted, so that the
     * encoded key does not depend on the order in which a job lists them.
     *
     * @throws IllegalArgumentException if a column is missing, or has a type that no key can have
     */
    public PrimaryKey bind(Object table, RowType rowType) {
        List<String> names = rowType.getFieldNames();
        for (String column : columns) {
            if (names.stream().noneMatch(column::equalsIgnoreCase)) {
                throw TableError.in(table, "its rows lack the primary key column `%s`", column)
                        .as(IllegalArgumentException::new)
                        .remedy("Did you mean `%s`?", Spelling.nearest(column, names).orElse(""));
            }
        }
        PrimaryKey bound =
                new PrimaryKey(
                        columns.stream()
                                .map(column -> names.get(position(rowType, column)))
                                .distinct()
                                .sorted(String.CASE_INSENSITIVE_ORDER)
                                .toList());
        bound.encoder(rowType);
        return bound;
    }

    /** Returns the key's fields in the key's order, or nothing if the schema lacks one of them. */
    public Optional<List<StructField>> fieldsIn(StructType schema) {
        List<StructField> fields =
                columns.stream().flatMap(column -> schema.find(column).stream()).toList();
        return fields.size() == columns.size() ? Optional.of(fields) : Optional.empty();
    }

    /** Returns the type of rows that hold only the key. Other engines may have written nulls. */
    public RowType typeIn(StructType schema) {
        return TypeMapping.toFlink(
                new StructType(
                        fieldsIn(schema).orElseThrow().stream()
                                .map(field -> new StructField(field.name(), field.type(), true))
                                .toList()));
    }

    /** Returns the positions of the key's columns in a row type that has them all. */
    public int[] positionsIn(RowType rowType) {
        return columns.stream().mapToInt(column -> position(rowType, column)).toArray();
    }

    private static int position(RowType rowType, String column) {
        List<String> names = rowType.getFieldNames();
        return names.indexOf(
                names.stream().filter(column::equalsIgnoreCase).findFirst().orElseThrow());
    }

    public KeyEncoder encoder(RowType rowType) {
        return new KeyEncoder(rowType, positionsIn(rowType));
    }

    public RoutingHash routingHash(RowType rowType) {
        return new RoutingHash(this, rowType);
    }

    /**
     * Throws if a sink that writes by this key, or appends if it is empty, could give the table a
     * second row for a value of its stored key.
     */
    public void checkCanWrite(Object table, Metadata metadata) {
        StoredKey stored = StoredKey.read(table, metadata).orElse(null);
        if (stored == null || (stored.isBroken() && !isEmpty())) {
            return;
        }
        if (stored.isBroken()) {
            throw TableError.in(table, "%s", StoredKey.BROKEN).withQuotedRemedy();
        }
        if (isEmpty()) {
            throw TableError.of(
                            table,
                            "got the primary key %s after this job was built, and the job only appends",
                            stored.key())
                    .remedy(
                            "Submit it again, from its latest checkpoint if it has one. It will then write by that key. If Flink cannot map the state, set 'sink.distribution' = 'none'");
        }
        if (!matches(stored.key())) {
            throw TableError.of(
                            table,
                            "has the primary key %s, but the sink's key is %s",
                            stored.key(),
                            this)
                    .remedy(
                            "Declare the table's key or none, or change the key with ALTER TABLE in a deltaj catalog");
        }
    }

    /** Returns the columns, as errors show them. */
    @Override
    public String toString() {
        return columns.toString();
    }
}
