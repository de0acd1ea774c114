package io.deltaj.flink.data.type;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Spelling;
import io.deltaj.common.TableError;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.IntervalType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TypeWidening;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/** Matches the types that a reader declares against the table's. */
@Internal
public final class DeclaredTypes {
    private final Location table;
    private final long askedVersion;
    private final IdentityHashMap<StructType, NameIndex> indexes = new IdentityHashMap<>();

    public DeclaredTypes(Location table) {
        this(table, -1);
    }

    /** Errors name the version that the user asked for, unless it is negative. */
    public DeclaredTypes(Location table, long askedVersion) {
        this.table = table;
        this.askedVersion = askedVersion;
    }

    /**
     * Returns the field of this name, in any letter case.
     *
     * @param prefix the path that leads to {@code parent}, ending with a dot
     */
    public StructField find(StructType parent, String prefix, String name) {
        int index = indexes.computeIfAbsent(parent, p -> new NameIndex(p.names())).of(name);
        if (index >= 0) {
            return parent.get(index);
        }
        String hint =
                Spelling.nearest(name, parent.names())
                        .map(near -> "Did you mean `" + prefix + near + "`? ")
                        .orElse("");
        if (askedVersion >= 0) {
            throw TableError.of(
                            table, "has no column `%s%s` in version %d", prefix, name, askedVersion)
                    .remedy(
                            "%sDeclare that version's columns, or in a catalog query `<table>@v%d`, which has them",
                            hint, askedVersion);
        }
        throw TableError.of(table, "has no column `%s%s`", prefix, name)
                .remedy("%sDeclare only columns that the table has", hint);
    }

    /**
     * Returns the stored type in the declared shape: the declared fields in their order, with the
     * table's names and metadata, and with leaves as wide as they are declared.
     */
    public DataType reshape(String column, DataType stored, LogicalType declaredType) {
        LogicalType declared = TypeMapping.plain(declaredType);
        LogicalTypeRoot root = declared.getTypeRoot();
        List<LogicalType> children = declared.getChildren();
        // BIGINT gives the microseconds of an interval, which Flink's own type cannot hold.
        if (stored == PrimitiveType.VOID
                || (stored == IntervalType.DAY_TIME && root == LogicalTypeRoot.BIGINT)) {
            return stored;
        }
        if (stored instanceof StructType struct && declared instanceof RowType row) {
            List<StructField> fields = new ArrayList<>();
            for (RowField wanted : row.getFields()) {
                StructField field = find(struct, column + '.', wanted.getName());
                String path = column + '.' + field.name();
                fields.add(field.withType(reshape(path, field.type(), wanted.getType())));
            }
            return new StructType(fields);
        }
        if (stored instanceof ArrayType array && root == LogicalTypeRoot.ARRAY) {
            return new ArrayType(
                    reshape(column + ".element", array.elementType(), children.get(0)),
                    array.containsNull());
        }
        if (stored instanceof MapType map && root == LogicalTypeRoot.MAP) {
            return new MapType(
                    reshape(column + ".key", map.keyType(), children.get(0)),
                    reshape(column + ".value", map.valueType(), children.get(1)),
                    map.valueContainsNull());
        }
        return widen(column, stored, declared);
    }

    private DataType widen(String column, DataType stored, LogicalType declared) {
        DataType wanted;
        try {
            wanted =
                    switch (declared.getTypeRoot()) {
                        // Any precision can be read, although no more than six digits are stored.
                        case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> PrimitiveType.TIMESTAMP;
                        case TIMESTAMP_WITHOUT_TIME_ZONE -> PrimitiveType.TIMESTAMP_NTZ;
                        default -> TypeMapping.toDelta(table, column, declared);
                    };
        } catch (DeltaException noCounterpart) {
            throw mismatch(column, stored, declared);
        }
        if (!wanted.equals(stored) && !TypeWidening.isWidening(stored, wanted)) {
            throw mismatch(column, stored, declared);
        }
        return wanted;
    }

    private DeltaException mismatch(String column, DataType stored, LogicalType declared) {
        return TableError.of(
                        table,
                        "stores column `%s` as %s, which cannot be read as %s",
                        column,
                        stored,
                        declared.copy(true).asSummaryString())
                .remedy(
                        "Declare it as %s, and cast it in the query if need be",
                        TypeMapping.toFlink(stored, true).asSummaryString());
    }
}
