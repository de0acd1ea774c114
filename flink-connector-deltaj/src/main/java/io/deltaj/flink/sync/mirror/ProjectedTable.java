package io.deltaj.flink.sync.mirror;

import io.deltaj.catalog.TableName;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.TableError;
import io.deltaj.flink.directory.TableDirectory;
import io.deltaj.flink.directory.TablePattern;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.Backlog;
import io.deltaj.flink.sink.writer.ExpectedTable;
import io.deltaj.flink.sync.alter.AlterationReceipts;
import io.deltaj.flink.sync.alter.AlteredMetadata;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.ProtocolUpgrade;

import org.apache.flink.table.catalog.ObjectPath;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * An existing table as it will be once the writer's steps are committed. It keeps the steps until
 * they are handed over, and the alterations until the log shows them.
 */
final class ProjectedTable {
    private final TableOptions ofJob;
    private final TableRef ref;
    private final TableName name;
    private final DeltaLog log;
    private final String id;

    private final AlterationReceipts receipts = new AlterationReceipts();

    private final TableTrail trail;
    private final Deque<Step.Alter> pending = new ArrayDeque<>();
    private final List<Step> steps = new ArrayList<>();
    private final List<Consumer<Alteration>> listeners = new ArrayList<>();
    private Snapshot snapshot;
    private Metadata metadata;

    /** Whether no rows for the table can be uncommitted, from this writer or before it. */
    private boolean untouched;

    ProjectedTable(SyncSpec spec, TableRef ref, boolean created, TrailStore trails) {
        ObjectPath path = TableDirectory.nameOf(ref);
        this.ofJob = spec.optionsOf(ref);
        this.ref = ref;
        this.name = new TableName(path.getDatabaseName(), path.getObjectName());
        this.log = ref.open();
        this.snapshot = log.update().requireTable();
        this.metadata = snapshot.getMetadata();

        this.id = metadata.id();
        this.untouched = created || trails.isNew(snapshot);
        this.trail = trails.take(ref, snapshot);
    }

    /** Adds someone who hears of each alteration as it is added. */
    void onAlteration(Consumer<Alteration> added) {
        listeners.add(added);
    }

    TableRef ref() {
        return ref;
    }

    TableName name() {
        return name;
    }

    TableTrail trail() {
        return trail;
    }

    DeltaLog log() {
        return log;
    }

    /** Returns the table as it was last read. */
    Snapshot snapshot() {
        return snapshot;
    }

    /** Returns the same object for as long as the definition stays the same. */
    Metadata metadata() {
        return metadata;
    }

    /** Returns the job's options, with the rules that the table stores. */
    TableOptions options() {
        return RuleOptions.withStored(TableInput.jobRulesFor(ofJob, metadata), metadata);
    }

    boolean isDropped() {
        return SyncProperties.isDropped(ref, metadata);
    }

    /** Reads the log. */
    void refresh() {
        Snapshot before = snapshot;
        snapshot = log.update().requireTable();
        if (!snapshot.getMetadata().id().equals(id)) {
            throw TableError.of(ref, "was replaced by another table while this job wrote it")
                    .remedy("Start the job again without state, and from a new snapshot");
        }

        receipts.follow(log, before, snapshot);
        pending.removeIf(step -> receipts.isCommitted(step.receipt()));
        Metadata projected = snapshot.getMetadata();
        for (Step.Alter step : pending) {
            projected = AlteredMetadata.apply(ref, projected, step.alteration());
        }
        if (!projected.equals(metadata)) {
            metadata = projected;
        }
    }

    /** Returns the metadata that an alteration would give, or refuses it as bad input. */
    Metadata check(Alteration alteration) {
        Metadata altered =
                BadInput.check(
                        ref,
                        Reason.SCHEMA,
                        () ->
                                AlteredMetadata.check(
                                        TableInput.jobRulesFor(ofJob, metadata),
                                        log,
                                        snapshot,
                                        metadata,
                                        alteration));
        ReservedColumns.check(ref, metadata.schema(), altered);
        if (!SourceDefinition.lacksColumns(snapshot.getMetadata())) {
            checkProtocol(altered);
        }
        return altered;
    }

    /** A table from before table features may have readers and writers that know none. */
    private void checkProtocol(Metadata altered) {
        Protocol stored = snapshot.getProtocol();
        Protocol needed = ProtocolUpgrade.upgrade(stored, snapshot.getMetadata(), altered);
        if (!stored.listsReaderFeatures() && !needed.equals(stored)) {
            throw BadInput.of(
                            ref,
                            Reason.SCHEMA,
                            "cannot follow its source without the protocol %s, which older engines may not support",
                            needed)
                    .remedy(
                            "To allow that, run ALTER TABLE %s SET ('delta.enableTypeWidening' = 'true')",
                            TablePattern.inStatement(ref));
        }
    }

    /**
     * Adds an alteration. The rows that come before it must be among the steps.
     *
     * @param altered what {@link #check} has returned
     */
    void add(Alteration alteration, Metadata altered) {
        Step.Alter step =
                new Step.Alter(name, id, snapshot.getVersion(), receipts.issue(), alteration);
        pending.add(step);
        steps.add(step);
        if (removesAllRows(alteration)) {
            trail.appended.clear();
        }
        metadata = altered;
        listeners.forEach(listener -> listener.accept(alteration));
    }

    void add(Step.Rows rows) {
        steps.add(rows);
        untouched = false;
        if (rows.key().isEmpty()) {
            trail.appended.add(rows.flush(), log, snapshot.getVersion());
        }
    }

    /** Returns the steps since the last call. */
    List<Step> takeSteps() {
        List<Step> taken = List.copyOf(steps);
        steps.clear();
        return taken;
    }

    boolean awaits(Predicate<Alteration> kind) {
        return pending.stream().map(Step.Alter::alteration).anyMatch(kind);
    }

    boolean awaitsAny() {
        return !pending.isEmpty();
    }

    /** Returns the data files that a table without a key has once the steps are committed. */
    List<AddFile> knownFiles() {
        List<AddFile> files = new ArrayList<>();
        if (!awaits(ProjectedTable::removesAllRows)) {
            files.addAll(snapshot.getAllFiles());
        }
        files.addAll(trail.appended.missingAt(log, snapshot.getVersion()));
        return files;
    }

    ExpectedTable expected() {
        Backlog backlog =
                awaits(alteration -> !keepsStoredRows(alteration))
                        ? Backlog.REDEFINITION
                        : untouched ? Backlog.NONE : Backlog.FLUSHES;
        return new ExpectedTable(snapshot, metadata, backlog);
    }

    private static boolean removesAllRows(Alteration alteration) {
        return alteration instanceof Alteration.Truncate || alteration instanceof Alteration.Drop;
    }

    /** Whether the stored rows read the same under the new definition as they will after it. */
    private static boolean keepsStoredRows(Alteration alteration) {
        return alteration instanceof Alteration.SetProperties
                || (alteration instanceof Alteration.Extend extend && extend.fill().length == 0);
    }
}
