package io.deltaj.flink.data.type;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.JsonFields;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.log.schema.TypeWidening;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A column or nested field as it was when a Flink definition was stored in a table property. Other
 * engines alter the schema without updating deltaj's properties, so the physical names distinguish
 * a renamed column from a new one that took its name.
 */
@Internal
public record ColumnReference(List<String> path, List<String> physicalPath, DataType type) {

    /** The referenced field in the current schema. */
    public record Target(List<String> path, StructField field) {}

    /** Refers to the longest prefix of a path that the table has. */
    public static Optional<ColumnReference> to(Metadata table, List<String> names) {
        TableColumns columns = table.columns();
        List<String> physical = new ArrayList<>();
        DataType type = table.schema();
        for (String name : names) {
            int index = type instanceof StructType struct ? struct.names().indexOf(name) : -1;
            if (index < 0) {
                break;
            }
            StructField field = ((StructType) type).get(index);
            physical.add(columns.physicalName(field));
            type = field.type();
        }
        return physical.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        new ColumnReference(names.subList(0, physical.size()), physical, type));
    }

    public static ColumnReference to(Metadata table, String column) {
        return to(table, List.of(column)).orElseThrow();
    }

    public Optional<Target> find(Metadata table) {
        TableColumns columns = table.columns();
        List<String> current = new ArrayList<>();
        StructField field = new StructField("", table.schema(), false);
        for (String name : columns.isMapped() ? physicalPath : path) {
            List<StructField> children =
                    field.type() instanceof StructType struct ? struct.fields() : List.of();
            Optional<StructField> child =
                    children.stream()
                            .filter(each -> columns.physicalName(each).equalsIgnoreCase(name))
                            .findFirst();
            if (child.isEmpty()) {
                return Optional.empty();
            }
            field = child.get();
            current.add(field.name());
        }
        return Optional.of(new Target(current, field));
    }

    /**
     * Finds the field if its type is unchanged or a widened number, so that expressions over it
     * keep their meaning.
     */
    public Optional<Target> findAlike(Metadata table) {
        return find(table).filter(target -> isAlike(target.field().type()));
    }

    private boolean isAlike(DataType current) {
        return type.toString().equals(current.toString())
                || (type != PrimitiveType.DATE && TypeWidening.isWidening(type, current));
    }

    public Map<String, Object> toJson() {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("path", path);
        if (!physicalPath.equals(path)) {
            json.put("physicalPath", physicalPath);
        }
        json.put("type", SchemaJson.toJson(type));
        return json;
    }

    public static ColumnReference fromJson(JsonFields json) {
        List<String> path = json.texts("path");
        List<String> physical = json.texts("physicalPath");
        if (path.isEmpty()) {
            throw JsonFields.wrongType("path");
        }
        return new ColumnReference(
                path,
                physical.isEmpty() ? path : physical,
                SchemaJson.parseType(json.text("type")));
    }
}
