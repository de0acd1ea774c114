package io.deltaj.flink.table.system;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.SizeFrom;
import io.deltaj.flink.table.schema.SqlTable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableFactory;

import java.util.Map;

/** One system table, as the catalog hands it to Flink. */
@Internal
public final class SystemTable {
    private final SystemTableContent report;
    private final boolean measures;

    SystemTable(SystemTableContent report, boolean measures) {
        this.report = report;
        this.measures = measures;
    }

    public CatalogTable definition() {
        Schema.Builder schema = Schema.newBuilder();
        for (String column : report.columns()) {
            String[] nameAndType = column.split(" ", 2);
            schema.column(nameAndType[0], nameAndType[1]);
        }
        return CatalogTable.newBuilder().schema(schema.build()).options(Map.of()).build();
    }

    public DynamicTableSource source(DynamicTableFactory.Context context) {
        String name = context.getObjectIdentifier().asSummaryString();
        Map<String, String> hints = context.getCatalogTable().getOptions();
        String sizeKey = DeltaOptions.SIZE_FROM.key();
        for (String key : hints.keySet()) {
            if (!measures || !key.equals(sizeKey)) {
                throw new IllegalArgumentException(
                        "The system table %s has no option '%s'. It takes %s."
                                .formatted(
                                        name, key, measures ? "only '" + sizeKey + "'" : "none"));
            }
        }
        SizeFrom sizeFrom = Configuration.fromMap(hints).get(DeltaOptions.SIZE_FROM);
        var settings =
                new SystemTableContent.Settings(
                        sizeFrom, SqlTable.zone(context.getConfiguration()));
        return new SystemTableSource(name, report, settings, context.getPhysicalRowDataType());
    }
}
