package io.deltaj.log.action;

import static io.deltaj.log.json.JsonFields.required;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;

import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Parses one file action straight from tokens, without an intermediate map, since a log holds
 * millions of them.
 */
final class FileActionParser {
    private final JsonParser in;
    private @Nullable String path;
    private Map<String, String> partitionValues = Map.of();
    private @Nullable Long size;
    private long modificationTime;
    private @Nullable Long deletionTimestamp;
    private boolean dataChange = true;
    private boolean extendedFileMetadata;
    private @Nullable String stats;
    private Map<String, String> tags = Map.of();
    private @Nullable DeletionVectorDescriptor vector;
    private @Nullable Long baseRowId;
    private @Nullable Long commitVersion;
    private @Nullable String clusteringProvider;

    /** The parser must be at the opening brace of the action's body. */
    FileActionParser(JsonParser in) {
        this.in = in;
    }

    AddFile add() throws IOException {
        readFields();
        return new AddFile(
                required(path, "path"),
                partitionValues,
                required(size, "size"),
                modificationTime,
                dataChange,
                stats,
                tags,
                vector,
                baseRowId,
                commitVersion,
                clusteringProvider);
    }

    RemoveFile remove() throws IOException {
        readFields();
        return new RemoveFile(
                required(path, "path"),
                deletionTimestamp,
                dataChange,
                extendedFileMetadata,
                partitionValues,
                size,
                stats,
                tags,
                vector,
                baseRowId,
                commitVersion);
    }

    AddCdcFile cdc() throws IOException {
        readFields();
        return new AddCdcFile(
                required(path, "path"), partitionValues, required(size, "size"), tags);
    }

    private void readFields() throws IOException {
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            if (in.nextToken() == JsonToken.VALUE_NULL) {
                continue;
            }
            switch (name) {
                case "path" -> path = text(name);
                case "partitionValues" -> partitionValues = textMap(name);
                case "size" -> size = number(name);
                case "modificationTime" -> modificationTime = number(name);
                case "deletionTimestamp" -> deletionTimestamp = number(name);
                case "dataChange" -> dataChange = in.getBooleanValue();
                case "extendedFileMetadata" -> extendedFileMetadata = in.getBooleanValue();
                case "stats" -> stats = text(name);
                case "tags" -> tags = textMap(name);
                case "deletionVector" -> vector = vector(name);
                case "baseRowId" -> baseRowId = number(name);
                case "defaultRowCommitVersion" -> commitVersion = number(name);
                case "clusteringProvider" -> clusteringProvider = text(name);
                default -> in.skipChildren();
            }
        }
    }

    private String text(String name) throws IOException {
        expect(JsonToken.VALUE_STRING, name);
        return in.getText();
    }

    private long number(String name) throws IOException {
        expect(JsonToken.VALUE_NUMBER_INT, name);
        return in.getLongValue();
    }

    private Map<String, String> textMap(String name) throws IOException {
        expect(JsonToken.START_OBJECT, name);
        Map<String, String> texts = new LinkedHashMap<>(4);
        for (String key = in.nextFieldName(); key != null; key = in.nextFieldName()) {
            JsonToken value = in.nextToken();
            if (value.isStructStart()) {
                throw JsonFields.wrongType(name);
            }
            texts.put(key, value == JsonToken.VALUE_NULL ? null : in.getText());
        }
        return texts;
    }

    private DeletionVectorDescriptor vector(String name) throws IOException {
        expect(JsonToken.START_OBJECT, name);
        JsonFields fields = new JsonFields(Json.readObject(in));
        return new DeletionVectorDescriptor(
                fields.text("storageType"),
                fields.text("pathOrInlineDv"),
                fields.optionalNumber("offset") == null ? null : fields.smallNumber("offset"),
                fields.smallNumber("sizeInBytes"),
                fields.number("cardinality"));
    }

    private void expect(JsonToken token, String name) {
        if (in.currentToken() != token) {
            throw JsonFields.wrongType(name);
        }
    }
}
