package io.deltaj.flink.sink.mode;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.type.Types;
import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.sink.commit.FileRewriter;
import io.deltaj.flink.sink.committable.WrittenLayout;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.constraint.Constraints;
import io.deltaj.log.feature.Features;
import io.deltaj.log.feature.ProtocolUpgrade;
import io.deltaj.log.feature.UserProperties;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.SchemaMerger;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/** Fits a sink's input to whatever its table is at the moment, or refuses it. */
@Internal
public final class TargetTable {
    private static final Logger LOG = LoggerFactory.getLogger(TargetTable.class);

    private final SinkSpec spec;
    private final StructType input;

    public TargetTable(SinkSpec spec) {
        this.spec = spec;
        this.input = Types.toDelta(spec.options().location(), spec.rowType());
    }

    /**
     * Returns the latest snapshot, after creating the table if that is due now. Whoever loses the
     * race to create it goes on with the winner's table, which {@link #layout} then checks.
     */
    public Snapshot openOrCreate(DeltaLog log) {
        Snapshot snapshot = log.update();
        if (spec.creation() != SinkSpec.Creation.IF_MISSING) {
            if (!snapshot.exists()) {
                TableFolder.reserve(log);
            }
            return snapshot;
        }
        if (!snapshot.exists()) {
            create(log, snapshot);
            snapshot = log.update().requireTable();
        }
        if (spec.definition() != null) {
            checkCreatedAsDeclared(log, snapshot);
        }
        return snapshot;
    }

    private void create(DeltaLog log, Snapshot snapshot) {

        // A new id each time, so that state can tell this table from an earlier one at its path.
        Metadata metadata =
                definition()
                        .withId(UUID.randomUUID().toString())
                        .withCreatedTime(System.currentTimeMillis());
        if (!TableFolder.createTable(log, snapshot, metadata)) {
            LOG.debug("Another writer created table {} first", spec.table());
        }
    }

    /**
     * Refuses a table that another writer created with other properties than this sink declares. A
     * property that was altered since is no reason to fail each restart of a running job.
     */
    private void checkCreatedAsDeclared(DeltaLog log, Snapshot latest) {
        if (!PropertyCheck.differing(spec.options(), latest).isEmpty()
                && log.readCommit(0).isPresent()
                && !PropertyCheck.differing(spec.options(), log.getSnapshotForVersionAsOf(0))
                        .isEmpty()) {
            PropertyCheck.run(spec.options(), latest);
        }
    }

    /** Returns what to write for a table in this state. */
    public WrittenLayout layout(Snapshot snapshot) {
        if (!snapshot.exists()) {
            return fit(definition(), false);
        }
        Metadata current = snapshot.getMetadata();
        Features.checkCommittable(spec.table(), snapshot.getProtocol(), current);
        if (spec.creation() == SinkSpec.Creation.IF_MISSING) {
            UserProperties.checkForWriting(spec.table(), current);
        }
        spec.mode().checkExisting(spec.options().table(), snapshot);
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
     * Returns the metadata under which files of these layouts are committed after a snapshot. It
     * has room for all their values, but some of the files may have to be {@linkplain FileRewriter
     * rewritten} for it.
     */
    public Metadata metadataFor(Snapshot snapshot, Collection<WrittenLayout> layouts) {
        Metadata metadata =
                spec.redefinesTable() ? layout(snapshot).metadata() : snapshot.getMetadata();
        for (WrittenLayout layout : layouts) {
            boolean fits = LayoutCheck.fits(layout.metadata(), metadata);
            if (!fits && (layout.evolved() || spec.evolution() == SchemaEvolution.MERGE)) {
                metadata = EvolvedMetadata.merge(spec.table(), metadata, layout.supplied());
            } else if (!fits) {
                SchemaMerger.enforce(spec.table(), metadata.schema(), layout.supplied());
            }
        }
        spec.mode().check(spec.options().table(), metadata);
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
            Features.checkWritable(spec.table(), protocol, metadata);
        } else {
            Features.checkRewritable(spec.table(), protocol, metadata);
        }
        return protocol;
    }

    private WrittenLayout fit(Metadata table, boolean merge) {
        checkPartitioning(table);
        StructType given = withStaticColumns(table);
        Metadata metadata = table;
        if (merge) {
            metadata = EvolvedMetadata.merge(spec.table(), table, given);
        } else {
            SchemaMerger.enforce(spec.table(), table.schema(), given);
        }
        spec.mode().check(spec.options().table(), metadata);
        if (spec.mode().addsRows()) {
            List<String> supplied =
                    given.names().stream().filter(name -> !spec.omitted().contains(name)).toList();
            Constraints.checkTimeZone(
                    spec.options().location(), metadata, spec.writeZone(), supplied);
        }
        return WrittenLayout.of(metadata, given, !metadata.equals(table));
    }

    private void checkPartitioning(Metadata table) {
        Set<String> actual = folded(table.partitionColumns());
        if (!spec.partitionColumns().isEmpty() && !actual.equals(folded(spec.partitionColumns()))) {
            throw new DeltaException(
                    "Table %s is partitioned by %s, but the sink declares %s. Declare the table's partition columns, or none."
                            .formatted(
                                    spec.table(),
                                    table.partitionColumns(),
                                    spec.partitionColumns()));
        }
        for (String column : spec.staticPartition().keySet()) {
            if (!actual.contains(FieldWalker.fold(column))) {
                throw new DeltaException(
                        "Table %s is partitioned by %s, so `%s` cannot have a static value. Name a partition column."
                                .formatted(spec.table(), table.partitionColumns(), column));
            }
        }
    }

    private StructType withStaticColumns(Metadata table) {
        StructType given = input;
        for (String column : spec.staticPartition().keySet()) {
            if (given.indexOf(column) < 0) {
                given = given.add(column, table.schema().find(column).orElseThrow().type());
            }
        }
        return given;
    }

    private Metadata definition() {
        Metadata definition = spec.definition();
        if (definition == null) {
            throw new DeltaException(
                    "Table %s existed when the job was built, and is gone. Submit the job again to create it anew."
                            .formatted(spec.table()));
        }
        return definition;
    }

    private static Set<String> folded(List<String> names) {
        return names.stream().map(FieldWalker::fold).collect(Collectors.toSet());
    }
}
