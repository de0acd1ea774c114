package io.deltaj.flink.table.schema;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.type.ColumnReference;
import io.deltaj.flink.data.type.StoredPrecisions;
import io.deltaj.flink.data.type.StoredProperty;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.Json;

import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.utils.EncodingUtils;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Turns the parts of a Flink schema that Delta lacks into table properties, which {@link
 * FlinkSchemaReader} reads.
 */
final class FlinkSchemaWriter {
    private final ResolvedSchema declared;
    private final Metadata table;
    private final Set<String> virtualColumns;

    /** The metadata must already have the declared physical columns, with their physical names. */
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
        declared.getPrimaryKey().ifPresent(key -> properties.put(StoredKey.PROPERTY, key(key)));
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
            } else if (TableConverter.isTruncated(type)) {
                Map<String, Object> json = ColumnReference.to(table, column.getName()).toJson();
                json.put("precision", LogicalTypeChecks.getPrecision(type));
                precisions.add(json);
            }
        }
        if (!columns.isEmpty()) {
            properties.put(TableConverter.COLUMNS, versioned(Map.of("columns", columns)));
        }
        if (!precisions.isEmpty()) {
            properties.put(StoredPrecisions.PROPERTY, versioned(Map.of("columns", precisions)));
        }
        return properties;
    }

    private String key(UniqueConstraint key) {
        return new StoredKey(key.getName(), new PrimaryKey(key.getColumns())).toJson(table);
    }

    private String watermark(WatermarkSpec watermark) {
        return versioned(
                Map.of(
                        "column",
                        expression(EncodingUtils.escapeIdentifier(watermark.getRowtimeAttribute())),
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

    private static String versioned(Map<String, Object> fields) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("version", StoredProperty.VERSION);
        json.putAll(new TreeMap<>(fields));
        return Json.write(json);
    }
}
