package io.deltaj.flink.sink.writer;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.sink.committable.WrittenLayout;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.Constraints;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.feature.ProtocolUpgrade;
import io.deltaj.log.feature.UserProperties;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.SchemaMerger;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Fits a sink's input to the current definition of its table, or refuses the input. */
@Internal
public final class TargetTable {
    private final SinkSpec spec;
    private final String name;
    private final StructType input;

    public TargetTable(SinkSpec spec) {
        this.spec = spec;
        this.name = spec.table().toString();
        List<String> unstored = spec.mode().unstoredFields();
        this.input =
                new StructType(
                        TypeMapping.toDelta(spec.table().location(), spec.rowType())
                                .fields()
                                .stream()
                                .filter(
                                        field ->
                                                unstored.stream()
                                                        .noneMatch(field.name()::equalsIgnoreCase))
                                .toList());
    }

    /**
     * Returns the latest snapshot. It first creates a missing table, unless the commit is to do
     * that. A writer that loses the race to create the table goes on with the winner's table, which
     * {@link #layout} then checks.
     */
    Snapshot openOrCreate(DeltaLog log) {
        Snapshot snapshot = log.update();
        if (spec.creation() != SinkSpec.Creation.IF_MISSING) {
            if (!snapshot.exists()) {
                TableFolder.reserve(log);
            }
            return snapshot;
        }
        if (!snapshot.exists()) {
            TableFolder.createIfAbsent(log, this::definition);
            snapshot = log.update().requireTable();
        }
        if (spec.definition() != null) {
            PropertyCheck.runIfCreatedOtherwise(spec.options(), log, snapshot);
        }
        return snapshot;
    }

    /**
     * Returns the layout of the files to write for this snapshot, or throws if the input does not
     * fit.
     */
    public WrittenLayout layout(Snapshot snapshot) {
        return layout(ExpectedTable.asItIs(snapshot));
    }

    /** Like {@link #layout(Snapshot)}, for a table that may be altered first. */
    public WrittenLayout layout(ExpectedTable expected) {
        Metadata current = expected.metadata();
        if (current == null) {
            return fit(definition(), false);
        }
        Snapshot snapshot = expected.snapshot();
        FeatureChecks.checkCommittable(name, snapshot.getProtocol(), snapshot.getMetadata());
        if (spec.creation() == SinkSpec.Creation.IF_MISSING) {
            UserProperties.checkForWriting(name, current);
        }
        spec.mode().checkExisting(spec.table(), current);
        return switch (spec.creation()) {
            case WITH_DATA -> fit(definition(), false);
            case REPLACE ->
                    fit(EvolvedMetadata.replace(spec.table(), current, definition()), false);
            case IF_MISSING ->
                    spec.evolution() == SchemaEvolution.OVERWRITE
                            ? fit(
                                    EvolvedMetadata.overwrite(
                                            spec.table(), current, input, spec.partitionColumns()),
                                    false)
                            : fit(current, spec.evolution() == SchemaEvolution.MERGE);
        };
    }

    /**
     * Returns the metadata for a commit, after the snapshot, of files with these layouts. The
     * metadata has a column for each of their values, but {@link FileRewriter} may have to rewrite
     * some files for it.
     */
    public Metadata metadataFor(Snapshot snapshot, Collection<WrittenLayout> layouts) {
        Metadata metadata =
                spec.redefinesTable() ? layout(snapshot).metadata() : snapshot.getMetadata();
        for (WrittenLayout layout : layouts) {
            if (LayoutCheck.fits(layout.metadata(), metadata)) {
                continue;
            }
            if (layout.evolved() || spec.evolution() == SchemaEvolution.MERGE) {
                metadata =
                        EvolvedMetadata.merge(
                                spec.table(),
                                metadata,
                                withStoredColumns(layout.supplied(), metadata));
            } else {
                SchemaMerger.enforce(
                        name, metadata.schema(), withStoredColumns(layout.supplied(), metadata));
            }
        }
        spec.mode().check(spec.table(), metadata);
        return metadata;
    }

    /** Returns the protocol that the table has once this metadata is committed. */
    public Protocol protocolFor(Snapshot snapshot, Metadata metadata) {
        Protocol protocol =
                snapshot.exists()
                        ? ProtocolUpgrade.upgrade(
                                snapshot.getProtocol(), snapshot.getMetadata(), metadata)
                        : ProtocolUpgrade.lowest(metadata);
        if (spec.mode().addsRows()) {
            FeatureChecks.checkWritable(name, protocol, metadata);
        } else {
            FeatureChecks.checkRewritable(name, protocol, metadata);
        }
        return protocol;
    }

    /**
     * Throws what {@link #layout} and {@link #protocolFor} would throw for a table that has this
     * metadata, and returns the lowest protocol of such a table.
     */
    public Protocol check(Metadata table) {
        Protocol protocol = ProtocolUpgrade.lowest(table);
        FeatureChecks.checkWritable(name, protocol, table);
        spec.mode().checkExisting(spec.table(), table);
        fit(table, false);
        return protocol;
    }

    private WrittenLayout fit(Metadata table, boolean merge) {
        checkPartitioning(table);
        StructType given = withStaticColumns(table);
        Metadata metadata = table;
        if (merge) {
            metadata = EvolvedMetadata.merge(spec.table(), table, withStoredColumns(given, table));
        } else {
            SchemaMerger.enforce(name, table.schema(), withStoredColumns(given, table));
        }
        spec.mode().check(spec.table(), metadata);
        if (spec.mode().addsRows()) {
            List<String> supplied =
                    given.names().stream()
                            .filter(column -> !spec.omitted().contains(column))
                            .toList();
            Constraints.checkTimeZone(
                    spec.table().location(), metadata, spec.writeZone(), supplied);
        }
        return WrittenLayout.of(metadata, given, !metadata.equals(table));
    }

    private void checkPartitioning(Metadata table) {
        List<String> actual = table.partitionColumns();
        List<String> declared = spec.partitionColumns();
        if (!declared.isEmpty() && !folded(actual).equals(folded(declared))) {
            throw TableError.of(
                            spec.table(),
                            "is partitioned by %s, but the sink declares %s",
                            actual,
                            declared)
                    .remedy("Declare the table's partition columns, or none");
        }
        for (String column : spec.staticPartition().keySet()) {
            if (!table.columns().isPartition(column)) {
                throw TableError.of(
                                spec.table(),
                                "is partitioned by %s, so `%s` cannot have a static value",
                                actual,
                                column)
                        .remedy("Name a partition column");
            }
        }
    }

    private StructType withStaticColumns(Metadata table) {
        StructType given = input;
        for (String column : spec.staticPartition().keySet()) {
            if (given.indexOf(column) < 0) {
                given = given.add(column, table.columns().get(column).type());
            }
        }
        return given;
    }

    /** Adds the NOT NULL columns that a partial row takes from the stored row. */
    private StructType withStoredColumns(StructType given, Metadata table) {
        StructType all = given;
        for (StructField column :
                spec.mode().takesPartialRows() ? table.schema().fields() : List.<StructField>of()) {
            if (!column.nullable() && given.indexOf(column.name()) < 0) {
                all = all.add(column.name(), column.type());
            }
        }
        return all;
    }

    private Metadata definition() {
        Metadata definition = spec.definition();
        if (definition == null) {
            throw TableError.of(spec.table(), "existed when the job was built, and is gone")
                    .remedy("Submit the job again to create it anew");
        }
        return definition;
    }

    private static Set<String> folded(List<String> names) {
        return names.stream().map(FieldWalker::fold).collect(Collectors.toSet());
    }
}
