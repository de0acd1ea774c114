package io.deltaj.flink.table.schema;

import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.type.StoredPrecisions;
import io.deltaj.flink.data.type.StoredProperty;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.JsonFields;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Schema.UnresolvedColumn;
import org.apache.flink.table.expressions.SqlCallExpression;
import org.apache.flink.table.types.utils.TypeConversions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Builds a table's Flink schema from its Delta schema and its {@code deltaj.*} properties. A stored
 * key, watermark or column that does not fit the Delta schema is left out, so that no change by
 * another engine makes the table unreadable.
 */
final class FlinkSchemaReader {
    private static final Logger LOG = LoggerFactory.getLogger(FlinkSchemaReader.class);

    private final Location location;
    private final Metadata table;
    private final Schema.Builder schema = Schema.newBuilder();
    private final StoredPrecisions precisions;
    private final SortedMap<Integer, UnresolvedColumn> virtualColumns = new TreeMap<>();
    private final Set<String> virtualNames = new HashSet<>();

    private FlinkSchemaReader(Location location, Metadata table) {
        this.location = location;
        this.table = table;
        this.precisions = StoredPrecisions.of(location.toString(), table);
    }

    static Schema read(Location location, Metadata table) {
        return new FlinkSchemaReader(location, table).read();
    }

    private Schema read() {
        parse(
                TableConverter.COLUMNS,
                json -> json.objects("columns").forEach(this::metadataColumn));
        parse(
                TableConverter.COLUMNS,
                json -> json.objects("columns").forEach(this::computedColumn));
        List<UnresolvedColumn> columns = new ArrayList<>();
        table.schema().fields().forEach(field -> columns.add(physicalColumn(field)));
        virtualColumns.forEach((at, column) -> columns.add(Math.min(at, columns.size()), column));
        schema.fromColumns(columns);
        parse(TableConverter.WATERMARK, this::watermark);
        StoredKey.read(location, table).ifPresent(this::key);
        return schema.build();
    }

    private void parse(String property, Consumer<JsonFields> reader) {
        StoredProperty.read(
                location.toString(),
                table,
                property,
                json -> {
                    reader.accept(json);
                    return json;
                });
    }

    private UnresolvedColumn physicalColumn(StructField field) {
        var stored =
                TypeMapping.toFlink(
                        withNullableFields(field.type(), field.nullable()), field.nullable());
        var type = TypeConversions.fromLogicalToDataType(precisions.apply(field.name(), stored));
        String comment = field.metadata().get(FieldKeys.COMMENT) instanceof String c ? c : null;
        return new Schema.UnresolvedPhysicalColumn(field.name(), type, comment);
    }

    /**
     * Makes the NOT NULL fields of a nullable struct nullable. Flink would otherwise fold {@code
     * s.a IS NULL} to false even where {@code s} is null. The writer still enforces NOT NULL.
     */
    private static DataType withNullableFields(DataType type, boolean mayBeAbsent) {
        if (type instanceof StructType struct) {
            List<StructField> fields = new ArrayList<>();
            for (StructField field : struct.fields()) {
                boolean nullable = mayBeAbsent || field.nullable();
                fields.add(
                        field.withNullable(nullable)
                                .withType(withNullableFields(field.type(), nullable)));
            }
            return new StructType(fields);
        } else if (type instanceof ArrayType array) {
            return new ArrayType(
                    withNullableFields(array.elementType(), true), array.containsNull());
        } else if (type instanceof MapType map) {
            return new MapType(
                    map.keyType(),
                    withNullableFields(map.valueType(), true),
                    map.valueContainsNull());
        }
        return type;
    }

    private void metadataColumn(JsonFields json) {
        String type = json.optionalText("type");
        if (type != null) {
            add(
                    json,
                    new Schema.UnresolvedMetadataColumn(
                            json.text("name"),
                            DataTypes.of(type),
                            json.optionalText("key"),
                            true,
                            json.optionalText("comment")));
        }
    }

    private void computedColumn(JsonFields json) {
        if (json.optionalObject("expression") == null) {
            return;
        }
        String name = json.text("name");
        Optional<String> sql = bind(json.object("expression"));
        if (sql.isEmpty()) {
            leaveOut("computed column `" + name + "`");
            return;
        }
        add(
                json,
                new Schema.UnresolvedComputedColumn(
                        name, new SqlCallExpression(sql.get()), json.optionalText("comment")));
    }

    private void add(JsonFields json, UnresolvedColumn column) {
        if (table.schema().indexOf(column.getName()) >= 0) {
            leaveOut("column `" + column.getName() + "`");
        } else {
            virtualColumns.put(Math.max(0, json.smallNumber("position")), column);
            virtualNames.add(column.getName());
        }
    }

    private void watermark(JsonFields json) {
        Optional<String> column = bind(json.object("column"));
        Optional<String> sql = bind(json.object("expression"));
        if (column.isPresent() && sql.isPresent()) {
            schema.watermark(StoredExpression.path(column.get()).get(0), sql.get());
        } else {
            leaveOut("watermark");
        }
    }

    private void key(StoredKey key) {
        if (key.isBroken()) {
            leaveOut("primary key");
        } else {
            schema.primaryKeyNamed(key.name(), key.key().columns());
        }
    }

    private Optional<String> bind(JsonFields expression) {
        return StoredExpression.fromJson(expression).bind(table, virtualNames);
    }

    private void leaveOut(String part) {
        LOG.warn(
                "Table {} is shown without its {}, which no longer fits its columns. Add it again"
                        + " with ALTER TABLE.",
                location,
                part);
    }
}
