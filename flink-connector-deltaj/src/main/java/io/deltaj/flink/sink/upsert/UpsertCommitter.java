package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.schema.TableColumns;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Finds the rows that a commit's keys replace, in the snapshot that the commit builds on. */
final class UpsertCommitter implements ModeCommitter {
    private static final Logger LOG = LoggerFactory.getLogger(UpsertCommitter.class);

    private final CommitterContext context;
    private final DeltaLog log;
    private final PrimaryKey key;
    private @Nullable KeyIndex index;
    private @Nullable Pending pending;
    private volatile long indexBytes;
    private volatile long repeatedRows;

    /** The last attempt at the commit that the index has staged. */
    private record Pending(CommitAttempt attempt, UpsertEdits edits, List<AddCdcFile> feed) {}

    private UpsertCommitter(CommitterContext context, PrimaryKey key) {
        this.context = context;
        this.log = context.log();
        this.key = key;
    }

    /** Builds the index at once, so that the first checkpoint does not wait for it. */
    static UpsertCommitter open(CommitterContext context, PrimaryKey key) throws IOException {
        UpsertCommitter committer = new UpsertCommitter(context, key);
        try {
            if (!context.startsEmpty()) {
                committer.load(context.log().update());
            }
            return committer;
        } catch (IOException | RuntimeException | Error e) {
            committer.close();
            throw e;
        }
    }

    private void load(Snapshot snapshot) throws IOException {
        if (snapshot.exists() && key.fieldsIn(snapshot.getSchema()).isPresent()) {
            KeyIndex loaded = index(snapshot.getMetadata());
            loaded.advance(snapshot);
            indexBytes = loaded.bytes();
            LOG.info(
                    "Indexed the keys of {} at version {} in {} MB.",
                    log.root(),
                    snapshot.getVersion(),
                    indexBytes >> 20);
            repeatedRows = loaded.repeatedRows();
            if (repeatedRows > 0) {
                LOG.warn(
                        "Table {} has {} rows that repeat the key {} of another. They stay until that key is put or deleted. To keep one row for each key, run INSERT OVERWRITE t SELECT * FROM t with the primary key declared.",
                        log.root(),
                        repeatedRows,
                        key);
            }
        }
    }

    @Override
    public CommitContent prepare(CommitAttempt attempt) throws IOException {
        if (!TableFeature.DELETION_VECTORS.isActive(attempt.protocol(), attempt.metadata())) {
            throw UpsertMode.withoutVectors(log.root());
        }
        try {
            if (!canContinueWith(attempt)) {
                close();
            }
            pending = stage(attempt, pending);
            return pending.edits().toContent(key, pending.feed());
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Prepares an attempt. {@code lost} is the previous attempt with the same results, if any. */
    private Pending stage(CommitAttempt attempt, @Nullable Pending lost) throws IOException {
        KeyIndex current = index(attempt.metadata());
        boolean replacesOtherRows = !attempt.startsEmpty() && current.advance(attempt.snapshot());
        if (lost == null) {
            current.stage(attempt.results().stream().map(WriteResult.Upserted::of).toList());
        }
        indexBytes = current.bytes();
        UpsertEdits edits = UpsertEdits.write(current, log);
        List<AddCdcFile> feed;
        if (attempt.startsEmpty()
                || !TableFeature.CHANGE_DATA_FEED.isActive(
                        attempt.protocol(), attempt.metadata())) {
            feed = List.of();
        } else if (lost != null
                && !replacesOtherRows
                && !lost.feed().isEmpty()
                && lost.attempt().metadata().equals(attempt.metadata())) {
            feed = lost.feed();
        } else {
            feed = new UpsertChangeFeed(context, attempt, current, key).write(edits);
        }
        return new Pending(attempt, edits, feed);
    }

    private boolean canContinueWith(CommitAttempt attempt) {
        return index != null
                && !attempt.startsEmpty()
                && index.version() <= attempt.snapshot().getVersion()
                && keyIdentity(index.metadata())
                        .equals(keyIdentity(TableZone.seenFrom(context.zone(), attempt.metadata())))
                // If the index holds another committable's changes, their outcome is unknown.
                && (pending == null || paths(pending.attempt()).equals(paths(attempt)));
    }

    /**
     * Returns what decides how keys are read from files. The index is valid while it stays the
     * same.
     */
    private List<String> keyIdentity(Metadata metadata) {
        TableColumns columns = metadata.columns();
        return Stream.concat(
                        Stream.of(metadata.id(), TableProperty.TIME_ZONE.get(metadata).getId()),
                        key.columns().stream()
                                .flatMap(name -> columns.find(name).stream())
                                .map(columns::physicalName))
                .toList();
    }

    private static List<String> paths(CommitAttempt attempt) {
        return Stream.concat(attempt.files().stream().map(AddFile::path), sideFiles(attempt))
                .toList();
    }

    private static Stream<String> sideFiles(CommitAttempt attempt) {
        return attempt.results().stream().map(WriteResult::sideFiles).flatMap(List::stream);
    }

    private KeyIndex index(Metadata table) throws IOException {
        Metadata metadata = TableZone.seenFrom(context.zone(), table);
        if (index == null) {
            index = new KeyIndex(log, metadata, key, context.resources().temporaryDirectory());
        }
        index.useMetadata(metadata);
        return index;
    }

    @Override
    public void committed(long version) throws IOException {
        Pending done = Objects.requireNonNull(pending);
        Objects.requireNonNull(index).committed(done.edits());
        pending = null;
        try {
            log.storage().delete(sideFiles(done.attempt()).map(log.root()::resolveUri).toList());
        } catch (IOException e) {
            LOG.warn("Side files of version {} of {} are left to vacuum.", version, log.root(), e);
        }
    }

    @Override
    public Map<String, LongSupplier> gauges() {
        return Map.of("keyIndexBytes", () -> indexBytes, "repeatedKeysAtStart", () -> repeatedRows);
    }

    /** Drops the index. The next attempt, if there is one, builds it again. */
    @Override
    public void close() throws IOException {
        KeyIndex dropped = index;
        index = null;
        pending = null;
        indexBytes = 0;
        if (dropped != null) {
            dropped.close();
        }
    }
}
