package io.deltaj.flink.sync.alter;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.upsert.UniqueKeyCheck;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.schema.SchemaChanges;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.stats.FileFilter;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Gives a table the primary key that its source got, as ALTER TABLE ADD PRIMARY KEY does. */
final class NewKey {
    private NewKey() {}

    static Metadata apply(TableRef table, Metadata current, PrimaryKey key) {
        PrimaryKey stored = PrimaryKey.storedIn(table, current);
        if (stored.matches(key)) {
            return current;
        } else if (!stored.isEmpty()) {
            throw TableError.of(table, "has the primary key %s, but its source has %s", stored, key)
                    .remedy("Give it the source's key with ALTER TABLE in a deltaj catalog");
        }
        key.bind(table, TypeMapping.toFlink(current.schema()));
        List<String> columns =
                key.fieldsIn(current.schema()).orElseThrow().stream()
                        .map(StructField::name)
                        .toList();
        StructType schema = current.schema();
        for (String column : columns) {
            schema =
                    new SchemaChanges(table.toString(), schema)
                            .update(List.of(column), field -> field.withNullable(false));
        }
        Map<String, String> properties = new LinkedHashMap<>(current.configuration());
        key.newTableProperties().forEach(properties::putIfAbsent);
        properties.put(
                StoredKey.PROPERTY,
                new StoredKey(SyncProperties.KEY_NAME, new PrimaryKey(columns)).toJson(current));
        return MetadataRules.complete(
                table.toString(),
                current,
                current.withSchema(schema).withConfiguration(properties));
    }

    /** Refuses files in which a key may be null, or repeats. */
    static void checkRows(
            DeltaLog log,
            Metadata committed,
            Metadata altered,
            PrimaryKey key,
            Iterable<AddFile> files) {
        for (String column : key.columns()) {
            if (committed.schema().find(column).map(StructField::nullable).orElse(true)) {
                checkNoNulls(log, altered, column, files);
            }
        }
        UniqueKeyCheck.run(log, files.iterator(), altered, key);
    }

    /** Statistics must show it, because the commit that makes a column NOT NULL asks them. */
    private static void checkNoNulls(
            DeltaLog log, Metadata altered, String column, Iterable<AddFile> files) {
        FileFilter nulls = FileFilter.of(altered, Expressions.isNull(new Column(List.of(column))));
        for (AddFile file : files) {
            if (nulls.mayMatch(file)) {
                throw TableError.of(
                                log.root(),
                                "cannot get its source's primary key, because the statistics of %s do not rule out a null in `%s`",
                                file.path(),
                                column)
                        .remedy(
                                "Give the stored rows their keys and run OPTIMIZE, or truncate the table and take a new snapshot of the source");
            }
        }
    }
}
