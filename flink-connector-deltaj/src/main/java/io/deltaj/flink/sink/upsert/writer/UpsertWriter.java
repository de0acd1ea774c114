package io.deltaj.flink.sink.upsert.writer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.BadRowException;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.RoutingHash;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.data.write.FlushOutput;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.hint.Findings;
import io.deltaj.flink.sink.upsert.hint.HintCodec;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.DeletedKeys;
import io.deltaj.flink.sink.upsert.keys.LongList;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.IOUtils;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongSupplier;

/**
 * Streams every put into a data file, and every deleted key into a side file. At a flush, puts that
 * a later operation on their key superseded are hidden by deletion vectors, and {@link RowFinder}
 * finds the rows in the table that the keys replace.
 */
@Internal
public final class UpsertWriter implements ModeWriter {
    private final DeltaLog log;
    private final Location root;
    private final RowType rowType;
    private final PrimaryKey key;
    private final KeyEncoder encoder;
    private final KeyHasher hasher = KeyHasher.random();
    private final LastOperations lastOperations;
    private final DeletedKeys.Writer deletedKeys;

    private final RowFinder finder;
    private final int writers;

    /** The positions of the key's columns that are also partition columns. */
    private int[] partitionFields;

    private TableWriter rows;

    // These describe the keys since the last flush.
    private KeyRanges keyRanges;
    private long lowestHash = Long.MAX_VALUE;
    private long highestHash;

    private UpsertWriter(WriterContext context, PrimaryKey key) throws IOException {
        this.log = context.log();
        this.root = context.log().root();
        this.rowType = context.rowType();
        this.key = key;
        this.encoder = key.encoder(rowType);
        this.lastOperations = new LastOperations(context.resources().temporaryDirectory());
        this.deletedKeys = new DeletedKeys.Writer(log.storage(), root, key);
        this.partitionFields = partitionFields(context);

        this.finder = new RowFinder(context, key, hasher);
        this.writers = context.subtask().parallelism();
        this.keyRanges = new KeyRanges(key, finder.table().metadata());
        this.rows = context.openFiles();
    }

    /**
     * Opens a writer.
     *
     * @param shuffled whether it is certain to get only the keys of its own range
     */
    public static UpsertWriter open(WriterContext context, PrimaryKey key, boolean shuffled)
            throws IOException {
        UpsertWriter writer = new UpsertWriter(context, key);
        try {
            writer.finder.recoverFromSlowFill(shuffled);
            return writer;
        } catch (IOException | RuntimeException | Error e) {
            IOUtils.closeQuietly(writer);
            throw e;
        }
    }

    private int[] partitionFields(WriterContext context) {
        return key.columns().stream()
                .filter(context.metadata().columns()::isPartition)
                .mapToInt(rowType::getFieldIndex)
                .toArray();
    }

    @Override
    public void changeLayout(WriterContext changed) throws IOException {
        TableWriter outdated = rows;
        rows = changed.openFiles();
        partitionFields = partitionFields(changed);
        outdated.close();
        finder.changeLayout(changed);
        keyRanges = new KeyRanges(key, finder.table().metadata());
    }

    @Override
    public void write(RowData row) throws IOException {
        if (!encoder.encode(row)) {
            throw nullKey(row);
        }
        hasher.hash(encoder.bytes(), encoder.length());
        keyRanges.add(encoder.bytes(), encoder.length());
        long routed =
                Integer.toUnsignedLong(RoutingHash.ofEncoded(encoder.bytes(), encoder.length()));
        lowestHash = Math.min(lowestHash, routed);
        highestHash = Math.max(highestHash, routed);

        RowKind kind = row.getRowKind();
        if (kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER) {
            checkPartitionFields(row);
            lastOperations.put(hasher.high(), hasher.low(), rows.write(row));
        } else if (lastOperations.delete(hasher.high(), hasher.low())) {
            deletedKeys.add(encoder.bytes(), encoder.length());
        }
    }

    @Override
    public WriteResult flush(boolean endOfInput) throws IOException {
        FlushOutput written = rows.flushWithPositions();
        HashRange range = new HashRange(lowestHash, highestHash);
        List<FileVersion> files = hideSuperseded(written, range);
        List<String> sideFiles = deletedKeys.finish();

        long id = UUID.randomUUID().getLeastSignificantBits();
        ChangedKeys keys = lastOperations.toChangedKeys(written, keyRanges);
        Findings findings = finder.find(new RowFinder.Flushed(id, keys, range, files), endOfInput);
        Hint hint = HintCodec.pack(log, id, findings, writers);

        lastOperations.clear();
        keyRanges = new KeyRanges(key, finder.table().metadata());
        lowestHash = Long.MAX_VALUE;
        highestHash = 0;
        return new WriteResult.Upserted(
                files.stream().map(FileVersion::entry).toList(), sideFiles, hint);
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

    /** The log stores a partition value as text, and a key must come back from it unchanged. */
    private void checkPartitionFields(RowData row) {
        for (int field : partitionFields) {
            LogicalType type = rowType.getTypeAt(field);
            if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
                checkPartitionValue(field, row.getString(field).toBytes());
            } else if (type.is(LogicalTypeFamily.BINARY_STRING)) {
                checkPartitionValue(field, row.getBinary(field));
            }
        }
    }

    private void checkPartitionValue(int field, byte[] value) {
        boolean empty = value.length == 0;
        if (empty || !isUtf8(value)) {
            String column = rowType.getFieldNames().get(field);
            throw TableError.of(
                            root,
                            "got %s in `%s`, which is part of the primary key and a partition column. Delta would read it as %s",
                            empty ? "an empty value" : "a value that is not UTF-8",
                            column,
                            empty ? "null" : "another value")
                    .as(BadRowException.of(root, BadRowException.Reason.KEY, column))
                    .remedy(
                            "Filter out such rows, or give them %s",
                            empty ? "a value" : "valid text");
        }
    }

    private static boolean isUtf8(byte[] bytes) {
        return Arrays.equals(bytes, new String(bytes, UTF_8).getBytes(UTF_8));
    }

    private DeltaException nullKey(RowData row) {
        String column =
                key.columns().stream()
                        .filter(name -> row.isNullAt(rowType.getFieldIndex(name)))
                        .findFirst()
                        .orElseThrow();
        return TableError.of(root, "got a row with null in the primary key column `%s`", column)
                .as(BadRowException.of(root, BadRowException.Reason.KEY, column))
                .remedy("Filter out such rows, or give them a key");
    }

    @Override
    public long bufferedBytes() {
        return rows.bufferedBytes() + lastOperations.heapBytes();
    }

    @Override
    public Map<String, LongSupplier> gauges() {
        return finder.gauges();
    }

    @Override
    public void close() throws IOException {
        try (lastOperations;
                deletedKeys;
                finder) {
            rows.close();
        }
    }
}
