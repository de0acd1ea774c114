package io.deltaj.testing;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.alter.AlterationCommit;
import io.deltaj.flink.sync.alter.AlteredMetadata;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.NewTable;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A table that gets alterations as from a sink of many tables, but without a job. */
public record MirroredTable(TableRef ref, Table table) {
    public static MirroredTable of(TableRef ref) {
        return new MirroredTable(ref, new Table(ref.open()));
    }

    /** Creates a table of the {@link #definition}. */
    public static MirroredTable create(
            Object path, String columns, Map<String, String> properties, String... partitionBy) {
        MirroredTable created = of(TableRef.at(path.toString()));
        created.table.commit("CREATE TABLE", List.of(definition(columns, properties, partitionBy)));
        return created;
    }

    /** Has column mapping and type widening unless told otherwise. NOT NULL columns are the key. */
    public static Metadata definition(
            String columns, Map<String, String> properties, String... partitionBy) {
        PrimaryKey key =
                new PrimaryKey(
                        Schemas.of(columns).fields().stream()
                                .filter(column -> !column.nullable())
                                .map(column -> column.name())
                                .toList());
        Map<String, String> all = new HashMap<>(key.newTableProperties());
        all.put("delta.columnMapping.mode", "name");
        all.put("delta.enableTypeWidening", "true");
        all.putAll(properties);
        Metadata metadata = NewTable.metadata("t", Schemas.of(columns), List.of(partitionBy), all);
        return key.isEmpty()
                ? metadata
                : metadata.withProperty(
                        StoredKey.PROPERTY, new StoredKey("pk", key).toJson(metadata));
    }

    public Metadata metadata() {
        return table.snapshot().getMetadata();
    }

    /** Returns the alteration for a source with these columns and, if given, these defaults. */
    public Alteration extension(String columns, Object... defaults) {
        RowType source = TestTables.rowType(columns);
        return AlteredMetadata.extension(
                ref,
                metadata(),
                source,
                defaults.length == 0
                        ? null
                        : TestTables.toInternal(source, List.of(Row.of(defaults))).get(0));
    }

    /** Does what the writer does, in a job with these options. */
    public Metadata check(Alteration alteration, Map<String, String> options) {
        Snapshot now = table.snapshot();
        return AlteredMetadata.check(
                TableOptions.of(ref, options), table.log(), now, now.getMetadata(), alteration);
    }

    /** Does what the committer does, and returns the version. */
    public long commit(Alteration... alterations) {
        try {
            AlterationCommit commit =
                    AlterationCommit.prepare(
                            TableOptions.of(ref, Map.of()),
                            table.log(),
                            WriterResources.standalone(),
                            ZoneOffset.UTC,
                            table.snapshot(),
                            List.of(alterations));
            return commit.transaction().commit(commit.actions(), commit.operation()).getVersion();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Checks and commits, and fails unless writer and committer arrive at the same columns. */
    public long alter(Alteration alteration) {
        Metadata expected = check(alteration, Map.of());
        long version = commit(alteration);
        if (!metadata().schema().equals(expected.schema())) {
            throw new AssertionError(
                    metadata().schemaString() + " is not " + expected.schemaString());
        }
        return version;
    }
}
