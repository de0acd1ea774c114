package io.deltaj.flink.sync.alter;

import io.deltaj.flink.data.type.StoredProperty;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;
import io.deltaj.log.schema.SchemaJson;

import org.apache.flink.annotation.Internal;

import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * What a sink of many tables stores in a table. The positions and the mark name the table's id, so
 * they do not count in a copy that another engine's CLONE or CREATE TABLE LIKE makes.
 */
@Internal
public final class SyncProperties {
    public static final String SOURCES = RejectsTable.MIRROR_PROPERTY;
    public static final String TRUNCATED = "deltaj.sync.truncated";
    public static final String DEFAULTS = "deltaj.sync.defaults";
    public static final String KEY_WIDENED = "deltaj.sync.key-widened";
    public static final String DROPPED = "deltaj.sync.dropped";
    public static final String ABSENT = "deltaj.sync.absent";

    /** The name of a primary key that a table got from its source, and not from a user. */
    public static final String KEY_NAME = "source_key";

    private static final String ROW_MILLIS = "deltaj.sync.v1.row-millis:";
    private static final String ROW_OFFSET = "deltaj.sync.v1.row-offset:";
    private static final int MAX_DEFAULTS = 16;
    private static final long NONE = -1;

    private SyncProperties() {}

    /** Returns the source tables that a table mirrors. */
    public static List<SourceTable> sources(Object table, Metadata metadata) {
        return StoredProperty.read(
                        table.toString(),
                        metadata,
                        SOURCES,
                        json ->
                                json.objects("tables").stream()
                                        .map(SyncProperties::parseSource)
                                        .toList())
                .orElse(List.of());
    }

    /** Returns the property that names these sources, for a new table or an alteration. */
    public static Map<String, String> ofSources(List<SourceTable> sources) {
        Map<String, Object> json = versioned();
        json.put("tables", sources.stream().map(SyncProperties::toJson).toList());
        return Map.of(SOURCES, Json.write(json));
    }

    /** Returns the columns that the table's source is known to have lost. */
    public static List<String> absentColumns(Object table, Metadata metadata) {
        return StoredProperty.read(
                        table.toString(), metadata, ABSENT, json -> json.texts("columns"))
                .orElse(List.of());
    }

    public static Map<String, String> ofAbsentColumns(List<String> columns) {
        Map<String, Object> json = versioned();
        json.put("columns", columns);
        return Map.of(ABSENT, Json.write(json));
    }

    /** Returns the position of the table's last truncate that had one. */
    public static Optional<SourcePosition> truncatedAt(Object table, Metadata metadata) {
        return readOwn(table, metadata, TRUNCATED, SyncProperties::parsePosition);
    }

    static Metadata withTruncate(Metadata metadata, SourcePosition position) {
        return metadata.withProperty(TRUNCATED, textOf(metadata, position));
    }

    /** Returns the position of the row that last widened the table's key. */
    public static Optional<SourcePosition> keyWidenedAt(Object table, Metadata metadata) {
        return readOwn(table, metadata, KEY_WIDENED, SyncProperties::parsePosition);
    }

    public static Map<String, String> ofWidenedKey(Metadata metadata, SourcePosition position) {
        return Map.of(KEY_WIDENED, textOf(metadata, position));
    }

    private static SourcePosition parsePosition(JsonFields json) {
        return new SourcePosition(json.number("millis"), json.number("offset"));
    }

    private static String textOf(Metadata metadata, SourcePosition position) {
        Map<String, Object> json = ownedBy(metadata);
        json.put("millis", position.millis());
        json.put("offset", position.offset());
        return Json.write(json);
    }

    /** Returns the defaults of the columns that the source has added, the newest first. */
    public static List<AddedDefault> addedDefaults(Object table, Metadata metadata) {
        return readOwn(
                        table,
                        metadata,
                        DEFAULTS,
                        json ->
                                json.objects("added").stream()
                                        .map(SyncProperties::parseDefault)
                                        .toList())
                .orElse(List.of());
    }

    /** Returns the property with the first of these defaults. No row is so late as to need more. */
    public static Map<String, String> ofAddedDefaults(Metadata metadata, List<AddedDefault> added) {
        return ofDefaults(ownedBy(metadata), added);
    }

    /** Returns that property for a new table, whose id is not known yet. */
    public static Map<String, String> ofFirstDefaults(AddedDefault first) {
        return ofDefaults(versioned(), List.of(first));
    }

    private static Map<String, String> ofDefaults(
            Map<String, Object> json, List<AddedDefault> added) {
        json.put("added", added.stream().limit(MAX_DEFAULTS).map(SyncProperties::toJson).toList());
        return Map.of(DEFAULTS, Json.write(json));
    }

    private static AddedDefault parseDefault(JsonFields json) {
        return new AddedDefault(
                new Alteration.Extend(
                        SchemaJson.parse(json.text("columns")),
                        Base64.getDecoder().decode(json.text("values"))),
                parsePosition(json),
                json.values().containsKey("firstColumns") ? json.texts("firstColumns") : List.of());
    }

    private static Map<String, Object> toJson(AddedDefault added) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("columns", SchemaJson.toJson(added.columns().schema()));
        json.put("values", Base64.getEncoder().encodeToString(added.columns().fill()));
        json.put("millis", added.before().millis());
        json.put("offset", added.before().offset());
        if (!added.firstColumns().isEmpty()) {
            json.put("firstColumns", added.firstColumns());
        }
        return json;
    }

    /** Whether the source table was dropped, so that the table waits to be deleted. */
    public static boolean isDropped(Object table, Metadata metadata) {
        return readOwn(table, metadata, DROPPED, json -> true).isPresent();
    }

    static Metadata withDropMark(Metadata metadata) {
        return metadata.withProperty(DROPPED, Json.write(ownedBy(metadata)));
    }

    /** Returns the position of the latest committed row that had one. */
    public static Optional<SourcePosition> latestRow(Snapshot table) {
        String id = table.getMetadata().id();
        long millis = table.txnVersion(ROW_MILLIS + id).orElse(NONE);
        long offset = table.txnVersion(ROW_OFFSET + id).orElse(NONE);
        return millis == NONE && offset == NONE
                ? Optional.empty()
                : Optional.of(new SourcePosition(millis, offset));
    }

    /**
     * Returns what a commit of rows must add to store the latest of their positions. That is
     * nothing if the table has a later one.
     */
    public static List<SetTransaction> recordRow(Snapshot table, SourcePosition latest) {
        return latestRow(table).filter(it -> it.equals(latest) || latest.isBefore(it)).isPresent()
                ? List.of()
                : rowActions(table, latest.millis(), latest.offset());
    }

    static List<SetTransaction> forgetRows(Snapshot table) {
        return latestRow(table).isEmpty() ? List.of() : rowActions(table, NONE, NONE);
    }

    private static List<SetTransaction> rowActions(Snapshot table, long millis, long offset) {
        String id = table.getMetadata().id();
        return List.of(
                SetTransaction.of(ROW_MILLIS + id, millis),
                SetTransaction.of(ROW_OFFSET + id, offset));
    }

    private static <T> Optional<T> readOwn(
            Object table, Metadata metadata, String property, Function<JsonFields, T> parser) {
        return StoredProperty.read(
                        table.toString(),
                        metadata,
                        property,
                        json -> Optional.of(json).filter(it -> isFor(it, metadata)).map(parser))
                .flatMap(Function.identity());
    }

    private static boolean isFor(JsonFields json, Metadata table) {
        String id = json.optionalText("tableId");
        return id == null || id.equals(table.id());
    }

    private static Map<String, Object> versioned() {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("version", StoredProperty.VERSION);
        return json;
    }

    private static Map<String, Object> ownedBy(Metadata metadata) {
        Map<String, Object> json = versioned();
        json.put("tableId", metadata.id());
        return json;
    }

    private static SourceTable parseSource(JsonFields json) {
        return new SourceTable(
                json.optionalText("db"), json.optionalText("schema"), json.text("table"));
    }

    private static Map<String, String> toJson(SourceTable source) {
        Map<String, String> json = new LinkedHashMap<>();
        Optional.ofNullable(source.db()).ifPresent(db -> json.put("db", db));
        Optional.ofNullable(source.schema()).ifPresent(schema -> json.put("schema", schema));
        json.put("table", source.table());
        return json;
    }
}
