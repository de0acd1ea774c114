package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.log.json.JsonFields;

import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Converts the body of an action to and from a map of plain values under the protocol's field
 * names. Commits, checkpoints and checksums all store that form.
 */
@Internal
public final class ActionFields {
    /**
     * The schema of a metadata action that has none, as early writers made for a table without
     * columns.
     */
    private static final String NO_COLUMNS = "{\"type\":\"struct\",\"fields\":[]}";

    private final Map<String, Object> fields = new LinkedHashMap<>();

    private ActionFields() {}

    /** Returns a new, mutable map without the fields that are absent. */
    public static Map<String, Object> of(Action action) {
        ActionFields out = new ActionFields();
        switch (ActionKind.of(action)) {
            case ADD -> out.putAdd((AddFile) action);
            case REMOVE -> out.putRemove((RemoveFile) action);
            case CDC -> out.putCdc((AddCdcFile) action);
            case METADATA -> out.putMetadata((Metadata) action);
            case PROTOCOL -> out.putProtocol((Protocol) action);
            case TRANSACTION -> out.putTransaction((SetTransaction) action);
            case DOMAIN -> out.putDomain((DomainMetadata) action);
            case COMMIT_INFO -> out.fields.putAll(((CommitInfo) action).fields());
        }
        return out.fields;
    }

    public static Metadata metadata(JsonFields in) {
        JsonFields format = in.optionalObject("format");
        Map<String, String> properties = in.textMap("configuration");
        properties.values().removeIf(Objects::isNull);
        return new Metadata(
                in.text("id"),
                in.optionalText("name"),
                in.optionalText("description"),
                format == null
                        ? Metadata.Format.PARQUET
                        : new Metadata.Format(format.text("provider"), format.textMap("options")),
                Objects.requireNonNullElse(in.optionalText("schemaString"), NO_COLUMNS),
                in.texts("partitionColumns"),
                properties,
                in.optionalNumber("createdTime"));
    }

    public static Protocol protocol(JsonFields in) {
        return new Protocol(
                in.smallNumber("minReaderVersion"),
                in.smallNumber("minWriterVersion"),
                Set.copyOf(in.texts("readerFeatures")),
                Set.copyOf(in.texts("writerFeatures")));
    }

    public static SetTransaction transaction(JsonFields in) {
        return new SetTransaction(
                in.text("appId"), in.number("version"), in.optionalNumber("lastUpdated"));
    }

    public static DomainMetadata domain(JsonFields in) {
        return new DomainMetadata(
                in.text("domain"),
                Objects.requireNonNullElse(in.optionalText("configuration"), ""),
                in.flag("removed"));
    }

    private void putAdd(AddFile file) {
        put("path", file.path());
        put("partitionValues", file.partitionValues());
        put("size", file.size());
        put("modificationTime", file.modificationTime());
        put("dataChange", file.dataChange());
        put("stats", file.stats());
        putTags(file.tags());
        putVector(file.deletionVector());
        put("baseRowId", file.baseRowId());
        put("defaultRowCommitVersion", file.defaultRowCommitVersion());
        put("clusteringProvider", file.clusteringProvider());
    }

    private void putRemove(RemoveFile file) {
        put("path", file.path());
        put("deletionTimestamp", file.deletionTimestamp());
        put("dataChange", file.dataChange());
        if (file.extendedFileMetadata()) {
            put("extendedFileMetadata", true);
        }
        if (file.extendedFileMetadata() || !file.partitionValues().isEmpty()) {
            put("partitionValues", file.partitionValues());
        }
        put("size", file.size());
        put("stats", file.stats());
        putTags(file.tags());
        putVector(file.deletionVector());
        put("baseRowId", file.baseRowId());
        put("defaultRowCommitVersion", file.defaultRowCommitVersion());
    }

    private void putCdc(AddCdcFile file) {
        put("path", file.path());
        put("partitionValues", file.partitionValues());
        put("size", file.size());
        put("dataChange", false);
        putTags(file.tags());
    }

    private void putMetadata(Metadata metadata) {
        ActionFields format = new ActionFields();
        format.put("provider", metadata.format().provider());
        format.put("options", metadata.format().options());
        put("id", metadata.id());
        put("name", metadata.name());
        put("description", metadata.description());
        put("format", format.fields);
        put("schemaString", metadata.schemaString());
        put("partitionColumns", metadata.partitionColumns());
        put("configuration", metadata.configuration());
        put("createdTime", metadata.createdTime());
    }

    private void putProtocol(Protocol protocol) {
        put("minReaderVersion", (long) protocol.minReaderVersion());
        put("minWriterVersion", (long) protocol.minWriterVersion());
        if (protocol.listsReaderFeatures() || !protocol.readerFeatures().isEmpty()) {
            put("readerFeatures", List.copyOf(protocol.readerFeatures()));
        }
        if (protocol.listsWriterFeatures() || !protocol.writerFeatures().isEmpty()) {
            put("writerFeatures", List.copyOf(protocol.writerFeatures()));
        }
    }

    private void putTransaction(SetTransaction transaction) {
        put("appId", transaction.appId());
        put("version", transaction.version());
        put("lastUpdated", transaction.lastUpdated());
    }

    private void putDomain(DomainMetadata domain) {
        put("domain", domain.domain());
        put("configuration", domain.configuration());
        put("removed", domain.removed());
    }

    private void putTags(Map<String, String> tags) {
        put("tags", tags.isEmpty() ? null : tags);
    }

    private void putVector(@Nullable DeletionVectorDescriptor vector) {
        if (vector != null) {
            Integer offset = vector.offset();
            ActionFields out = new ActionFields();
            out.put("storageType", vector.storageType());
            out.put("pathOrInlineDv", vector.pathOrInlineDv());
            out.put("offset", offset == null ? null : Long.valueOf(offset));
            out.put("sizeInBytes", (long) vector.sizeInBytes());
            out.put("cardinality", vector.cardinality());
            put("deletionVector", out.fields);
        }
    }

    private void put(String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, value);
        }
    }
}
