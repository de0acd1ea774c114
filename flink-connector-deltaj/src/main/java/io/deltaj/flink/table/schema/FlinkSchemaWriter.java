package io.deltaj.flink.table.schema;

import io.deltaj.flink.data.type.ColumnReference;
import io.deltaj.flink.data.type.StoredProperty;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.Json;

import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Prints the parts of a Flink schema that Delta lacks. {@link FlinkSchemaReader} reads them. */
final class FlinkSchemaWriter {
    private final ResolvedSchema declared;
    private final Metadata table;
    private final Set<String> virtualColumns;

    /** The table has the declared physical columns, already under their physical names. */
    FlinkSchemaWriter(ResolvedSchema declared, Metadata table) {
        this.declared = declared;
        this.table = table;
        this.virtualColumns =
                declared.getColumns().stream()
                        .filter(column -> !column.isPhysical())
                        .map(Column::getName)
                        .collect(Collectors.toSet());
    }

    Map<String, String> properties() {
        Map<String, String> properties = new LinkedHashMap<>();
        declared.getPrimaryKey().ifPresent(key -> properties.put(TableConverter.KEY, key(key)));
        for (WatermarkSpec watermark : declared.getWatermarkSpecs()) {
            properties.put(TableConverter.WATERMARK, watermark(watermark));
        }
        List<Object> columns = new ArrayList<>();
        List<Object> precisions = new ArrayList<>();
        for (int position = 0; position < declared.getColumnCount(); position++) {
            Column column = declared.getColumns().get(position);
            LogicalType type = column.getDataType().getLogicalType();
            if (!column.isPhysical()) {
                columns.add(virtualColumn(column, position));
            } else if (type.is(LogicalTypeFamily.TIMESTAMP)
                    && LogicalTypeChecks.getPrecision(type) < 6) {
                Map<String, Object> json = ColumnReference.to(table, column.getName()).toJson();
                json.put("precision", LogicalTypeChecks.getPrecision(type));
                precisions.add(json);
            }
        }
        if (!columns.isEmpty()) {
            properties.put(TableConverter.COLUMNS, object(Map.of("columns", columns)));
        }
        if (!precisions.isEmpty()) {
            properties.put(TableConverter.PRECISIONS, object(Map.of("columns", precisions)));
        }
        return properties;
    }

    private String key(UniqueConstraint key) {
        List<?> columns =
                key.getColumns().stream().map(c -> ColumnReference.to(table, c).toJson()).toList();
        return object(Map.of("name", key.getName(), "columns", columns));
    }

    private String watermark(WatermarkSpec watermark) {
        return object(
                Map.of(
                        "column",
                        expression(StoredExpression.quote(watermark.getRowtimeAttribute())),
                        "expression",
                        expression(watermark.getWatermarkExpression().asSerializableString())));
    }

    private Map<String, Object> virtualColumn(Column column, int position) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("name", column.getName());
        json.put("position", position);
        column.getComment().ifPresent(comment -> json.put("comment", comment));
        if (column instanceof Column.ComputedColumn computed) {
            json.put("expression", expression(computed.getExpression().asSerializableString()));
        } else if (column instanceof Column.MetadataColumn metadata) {
            json.put("type", column.getDataType().getLogicalType().asSerializableString());
            metadata.getMetadataKey().ifPresent(key -> json.put("key", key));
        }
        return json;
    }

    private Map<String, Object> expression(String sql) {
        return StoredExpression.of(sql, table, virtualColumns).toJson();
    }

    private static String object(Map<String, Object> fields) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("version", StoredProperty.VERSION);
        json.putAll(new TreeMap<>(fields));
        return Json.write(json);
    }
}
