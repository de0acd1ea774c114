package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.data.write.FlushOutput;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.keys.DeletedKeys;
import io.deltaj.flink.sink.upsert.keys.LongList;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Lets each key's last change win. It streams every put into a data file, and every deleted key
 * into a side file. At a flush, puts that a later operation on their key superseded are hidden by
 * deletion vectors.
 */
final class ReplacingWriter implements KeyedWriter {
    private final DeltaLog log;
    private final Location root;
    private final InputKeys keys;
    private final RowFinder finder;
    private final LastOperations lastOperations;
    private final DeletedKeys.Writer deletedKeys;
    private final Retractions retractions;
    private final boolean rejects;
    private final LocatedDeletes located;
    private final Path directory;

    private TableWriter rows;

    ReplacingWriter(WriterContext context, InputKeys keys, RowFinder finder, LocatedDeletes located)
            throws IOException {
        this.log = context.log();
        this.root = log.root();
        this.keys = keys;
        this.finder = finder;
        this.lastOperations = new LastOperations(context.resources().temporaryDirectory());
        this.deletedKeys = new DeletedKeys.Writer(log.storage(), root, finder.table().key());
        this.retractions = new Retractions(context.resources().temporaryDirectory());
        this.rejects = RuleOptions.rejects(context.spec().options());
        this.located = located;
        this.directory = context.resources().temporaryDirectory();
        this.rows = context.openFiles();
    }

    @Override
    public void changeLayout(WriterContext changed) throws IOException {
        TableWriter outdated = rows;
        rows = changed.openFiles();
        outdated.close();
        keys.clear(changed.metadata());
    }

    @Override
    public void write(RowData row, Effect effect) throws IOException {
        keys.take(row, effect == Effect.PUT);
        KeyHasher hash = keys.hashed();
        if (effect == Effect.PUT) {
            lastOperations.put(hash.high(), hash.low(), rows.write(row));
            retractions.cancel(hash);
        } else if (effect == Effect.RETRACT && rejects) {
            retractions.add(hash, keys.encoded());
        } else {
            delete(hash.high(), hash.low(), keys.encoded().bytes(), keys.encoded().length());
        }
    }

    /** Takes a delete whose row a later flush may need. Its key has no null. */
    void delete(RowData row, Effect effect, Place place) throws IOException {
        keys.peek(row);
        located.add(finder.table(), keys, place, effect == Effect.RETRACT, lastOperations);
        write(row, effect);
    }

    @Override
    public void refusedUpdate(RowData row) {
        if (keys.peek(row)) {
            retractions.cancel(keys.hashed());
        }
    }

    private void delete(long high, long low, byte[] key, int length) throws IOException {
        if (lastOperations.delete(high, low)) {
            deletedKeys.add(key, length);
        }
    }

    @Override
    public WriteResult flush(boolean endOfInput) throws IOException {
        retractions.drain(this::delete);
        FlushOutput written = rows.flushWithPositions();
        List<String> sideFiles = deletedKeys.finish();
        WriteResult result = NOTHING;
        if (!written.files().isEmpty() || !sideFiles.isEmpty()) {
            List<FileVersion> files = hideSuperseded(written, keys.range());
            RowSearch search = finder.search(keys.range(), endOfInput);
            located.locate(written, finder, search, keys.ranges(), directory);
            Hint hint = search.replace(lastOperations.toChangedKeys(written, keys.ranges()), files);
            result =
                    new WriteResult.Upserted(
                            files.stream().map(FileVersion::entry).toList(), sideFiles, hint);
        }
        located.endFlush();
        lastOperations.clear();
        keys.clear(finder.table().metadata());
        return result;
    }

    /** A file without live rows stays in the result: an overwrite replaces its partition too. */
    private List<FileVersion> hideSuperseded(FlushOutput written, HashRange range)
            throws IOException {
        List<DeletionVector> hidden =
                written.files().stream().map(file -> new DeletionVector()).toList();
        LongList supersededRows = lastOperations.supersededRows();
        for (long i = 0; i < supersededRows.size(); i++) {
            long rowHandle = supersededRows.get(i);
            hidden.get(written.fileIndex(rowHandle)).add(written.rowIndex(rowHandle));
        }

        List<FileVersion> files = new ArrayList<>();
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), root)) {
            for (int i = 0; i < hidden.size(); i++) {
                FileVersion file =
                        new FileVersion(
                                log, finder.table().tag().write(written.files().get(i), range));
                DeletionVector superseded = hidden.get(i);
                files.add(
                        superseded.isEmpty()
                                ? file
                                : file.afterDeleting(
                                        superseded,
                                        FileVersion.writeVector(
                                                file.entry(),
                                                superseded,
                                                file.rowCount(),
                                                vectors)));
            }
            vectors.finish();
        }
        return files;
    }

    @Override
    public long bufferedBytes() {
        return rows.bufferedBytes() + lastOperations.heapBytes();
    }

    @Override
    public void dropCaches() throws IOException {
        lastOperations.shrink();
    }

    @Override
    public void close() throws IOException {
        try (lastOperations;
                deletedKeys;
                retractions) {
            rows.close();
        }
    }
}
