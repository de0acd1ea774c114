package io.deltaj.flink.table.sync;

import com.google.errorprone.annotations.FormatMethod;

import io.deltaj.common.TableError;
import io.deltaj.flink.sync.DeltaSyncSink;
import io.deltaj.flink.sync.debezium.DebeziumJson;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.table.schema.SqlSession;
import io.deltaj.storage.StorageSettings;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The columns and options of a {@code deltaj-sync} table, and the sink that they describe. */
record SyncDeclaration(String name, ResolvedCatalogTable table, ReadableConfig session) {
    private static final String FORMAT = "debezium-json";

    static final ConfigOption<String> PLACEHOLDER =
            ConfigOptions.key(FORMAT + ".unavailable-value-placeholder")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("Debezium's unavailable.value.placeholder, if it is set.");

    private static final String COLUMNS =
            "Declare exactly (`key` BYTES, `value` BYTES), or with STRING";

    static SyncDeclaration of(DynamicTableFactory.Context context) {
        return new SyncDeclaration(
                context.getObjectIdentifier().asSummaryString(),
                context.getCatalogTable(),
                context.getConfiguration());
    }

    /** Checks the declaration, and makes no request. */
    Sink<RowData> sink() {
        Map<String, String> options = new HashMap<>(table.getOptions());
        options.remove(FactoryUtil.CONNECTOR.key());
        String placeholder = options.remove(PLACEHOLDER.key());
        checkFormat(options.remove(FactoryUtil.FORMAT.key()), options.keySet());
        DebeziumJson<RowData> events = events();
        SyncSpec spec =
                SyncSpec.parse(
                        StorageSettings.withFlink(options, session.toMap()),
                        SqlSession.zone(session));
        return DeltaSyncSink.of(
                spec, placeholder == null ? events : events.withPlaceholder(placeholder));
    }

    private void checkFormat(@Nullable String format, Set<String> otherKeys) {
        if (format == null || !format.strip().equalsIgnoreCase(FORMAT)) {
            throw invalid(
                            "%s",
                            format == null
                                    ? "it has no 'format'"
                                    : "it cannot read the 'format' '" + format + "'")
                    .remedy("Set 'format' = '%s'", FORMAT);
        }
        for (String key : otherKeys) {
            if (key.strip().toLowerCase(Locale.ROOT).startsWith(FORMAT)) {
                throw invalid("there is no option '%s'", key)
                        .remedy(
                                "The format's only option is '%s'. It tells by itself whether a message has a schema, and 'sink.on-bad-row' = 'reject' sets aside what it cannot parse",
                                PLACEHOLDER.key());
            }
        }
    }

    private DebeziumJson<RowData> events() {
        ResolvedSchema schema = table.getResolvedSchema();
        RowType row = (RowType) schema.toPhysicalRowDataType().getLogicalType();
        if (row.getFieldCount() != 2) {
            throw invalid(
                            "it has the columns %s, and needs the key and the value of each Kafka record. The key tells a table's primary key",
                            row.getFieldNames())
                    .remedy(COLUMNS);
        }
        if (schema.getPrimaryKey().isPresent()) {
            throw invalid("it declares a PRIMARY KEY, but each event is a row of its own")
                    .remedy("Remove it. The mirrored tables get the keys of their sources");
        }
        return DebeziumJson.of(part(row, "key"), part(row, "value"));
    }

    private DebeziumJson.Part<RowData> part(RowType row, String column) {
        int index =
                row.getFieldNames().stream()
                        .map(n -> n.toLowerCase(Locale.ROOT))
                        .toList()
                        .indexOf(column);
        if (index < 0) {
            throw invalid("it has no column `%s`", column).remedy(COLUMNS);
        }
        LogicalType type = row.getTypeAt(index);
        // Flink may cut a value to a declared length, and drop or refuse a null.
        if (type.equals(VarCharType.STRING_TYPE)) {
            return record -> record.isNullAt(index) ? null : record.getString(index).toBytes();
        } else if (type.equals(new VarBinaryType(VarBinaryType.MAX_LENGTH))) {
            return record -> record.isNullAt(index) ? null : record.getBinary(index);
        }
        throw invalid(
                        "column `%s` is %s, and must take any text and null",
                        column, type.asSummaryString())
                .remedy(COLUMNS);
    }

    @FormatMethod
    TableError<IllegalArgumentException> invalid(String clause, @Nullable Object... args) {
        return TableError.in(name, clause, args).as(IllegalArgumentException::new);
    }

    /** Leaves out the options, which may be secret. */
    @Override
    public String toString() {
        return name;
    }
}
