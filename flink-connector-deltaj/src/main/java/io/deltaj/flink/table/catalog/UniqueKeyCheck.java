package io.deltaj.flink.table.catalog;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.type.Types;
import io.deltaj.flink.sink.upsert.KeyTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * Refuses a new primary key that the table's rows repeat, because the planner relies on a key being
 * unique. It reads only the key columns, and keeps their hashes off the heap.
 */
final class UniqueKeyCheck {
    private static final long SEEN = 1;

    private final DeltaLog log;
    private final List<String> key;
    private final ReadPlan plan;
    private final KeyEncoder encoder;
    private final KeyHasher hasher = KeyHasher.random();

    /** Takes the metadata as altered, in which the key's columns have these names. */
    UniqueKeyCheck(DeltaLog log, Metadata altered, List<String> key) {
        List<StructField> fields =
                key.stream()
                        .map(name -> altered.schema().find(name).orElseThrow())
                        .map(field -> new StructField(field.name(), field.type(), true))
                        .toList();
        RowType type = Types.toFlink(new StructType(fields));
        this.log = log;
        this.key = key;
        this.plan = ReadPlan.of(log.root(), altered, type);
        this.encoder = new KeyEncoder(type, key);
    }

    void run(Snapshot table) {
        try (KeyTable seen = new KeyTable(Path.of(System.getProperty("java.io.tmpdir")));
                CloseableIterator<AddFile> files = table.scanWithoutStats()) {
            while (files.hasNext()) {
                try (DataFileReader reader =
                        DataFileReader.open(log.storage(), plan, FileSlice.of(files.next()), 0)) {
                    for (RowBatch batch = reader.next(); batch != null; batch = reader.next()) {
                        add(batch, seen);
                    }
                }
            }
        } catch (IOException e) {
            throw new DeltaException(
                    "Cannot check that %s is unique in table %s: %s. Run the statement again."
                            .formatted(key, log.getPath(), e),
                    e);
        }
    }

    /** Passes over keys with a null, which the commit refuses as a breach of NOT NULL. */
    private void add(RowBatch batch, KeyTable seen) throws IOException {
        if (!seen.hasRoomFor(batch.size())) {
            seen.rebuild(2 * seen.size() + batch.size(), value -> value);
        }
        for (int i = 0; i < batch.size(); i++) {
            if (encoder.encode(batch.row(i))) {
                hasher.hash(encoder.bytes(), encoder.length());
                if (seen.put(hasher.high(), hasher.low(), SEEN) != KeyTable.ABSENT) {
                    throw new DeltaException(
                            ("Table %s cannot get the primary key %s, because several rows have the"
                                            + " same key. Find them with GROUP BY and HAVING"
                                            + " COUNT(*) > 1, and delete all but one.")
                                    .formatted(log.getPath(), key));
                }
            }
        }
    }
}
