package io.deltaj.e2e.harness;

import com.fasterxml.jackson.databind.node.TextNode;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/** Writes log entries as text, to make a table around files that exist already. */
public final class RawLog {
    private RawLog() {}

    /** Returns the actions that create a table from columns such as {@code "id long"}. */
    public static String create(List<String> partitionColumns, String... columns) {
        String fields =
                Arrays.stream(columns)
                        .map(
                                column ->
                                        "{\"name\":\"%s\",\"type\":\"%s\",\"nullable\":true,\"metadata\":{}}"
                                                .formatted((Object[]) column.split(" ")))
                        .collect(Collectors.joining(","));
        return """
        {"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["timestampNtz"],"writerFeatures":["timestampNtz"]}}
        {"metaData":{"id":"%s","format":{"provider":"parquet","options":{}},"schemaString":%s,"partitionColumns":%s,"configuration":{}}}
        """
                .formatted(
                        UUID.randomUUID(),
                        TextNode.valueOf("{\"type\":\"struct\",\"fields\":[" + fields + "]}"),
                        partitionColumns.stream().map(TextNode::valueOf).toList());
    }

    public static String add(String path, String partitionValues, long size, long time) {
        return "{\"add\":{\"path\":\""
                + path
                + "\",\"partitionValues\":{"
                + partitionValues
                + "},\"size\":"
                + size
                + ",\"modificationTime\":"
                + time
                + ",\"dataChange\":true}}\n";
    }

    public static void commit(Path table, long version, CharSequence actions) throws IOException {
        Path log =
                version == 0
                        ? Files.createDirectories(table.resolve("_delta_log"))
                        : table.resolve("_delta_log");
        Files.writeString(log.resolve("%020d.json".formatted(version)), actions);
    }
}
