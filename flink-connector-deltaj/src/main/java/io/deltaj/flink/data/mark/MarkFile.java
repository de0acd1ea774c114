package io.deltaj.flink.data.mark;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.file.BlockFile;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.log.DeltaLog;

import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;

/**
 * A {@link BlockFile} of {@link DeleteMark}s.
 *
 * @param path from the table's root
 * @param scope the key's and the order's columns. Marks count only for a rule with the same ones
 * @param range covers the routing hashes of its keys
 * @param expires when its last mark expires
 * @param flushId the flush that wrote it, or {@link #NO_FLUSH} if it was merged from other files
 * @param version the latest table version that added one of its marks, or -1 before its commit
 */
@Internal
public record MarkFile(
        String path,
        String scope,
        HashRange range,
        long count,
        long size,
        long expires,
        long flushId,
        long version) {
    public static final String FOLDER = "_deltaj_order";

    static final long NO_FLUSH = 0;

    private static final int FORMAT = 1;

    MarkFile committedAs(long tableVersion) {
        return new MarkFile(path, scope, range, count, size, expires, flushId, tableVersion);
    }

    public MarkFile withScope(String other) {
        return new MarkFile(path, other, range, count, size, expires, flushId, version);
    }

    /** Visits the marks, expired or not. */
    public void forEach(DeltaLog log, ThrowingConsumer<DeleteMark, IOException> visitor)
            throws IOException {
        try {
            BlockFile.read(
                    log.storage(),
                    log.root().child(path),
                    FORMAT,
                    header -> {},
                    entry -> visitor.accept(DeleteMark.read(entry)));
        } catch (BlockFile.DamageException e) {
            throw unusable(log, path, String.valueOf(e.getMessage()));
        }
    }

    static DeltaException unusable(DeltaLog log, String path, String predicate) {
        return TableError.of(
                        log.root(),
                        "cannot tell which keys were deleted, because its file %s %s",
                        path,
                        predicate)
                .remedy(
                        "Bring the file back. Or forget the deletes, so that older puts may return, by restoring the table to its latest version with sys.restore");
    }

    public static void write(DataOutput out, MarkFile file) throws IOException {
        StateCodec.writeString(out, file.path);
        StateCodec.writeString(out, file.scope);
        for (long number :
                new long[] {
                    file.range.first(),
                    file.range.last(),
                    file.count,
                    file.size,
                    file.expires,
                    file.flushId,
                    file.version
                }) {
            out.writeLong(number);
        }
    }

    public static MarkFile read(DataInput in) throws IOException {
        return new MarkFile(
                StateCodec.readString(in),
                StateCodec.readString(in),
                new HashRange(in.readLong(), in.readLong()),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong());
    }

    /** Writes one file, if it gets any mark. */
    public static final class Writer implements Closeable {
        private final DeltaLog log;
        private final String scope;
        private final String path = FOLDER + "/marks-" + UUID.randomUUID() + ".bin";

        private BlockFile.@Nullable Writer file;
        private long lowestHash = Long.MAX_VALUE;
        private long highestHash;
        private long count;
        private long expires;

        public Writer(DeltaLog log, String scope) {
            this.log = log;
            this.scope = scope;
        }

        public void add(DeleteMark mark) throws IOException {
            if (file == null) {
                file = new BlockFile.Writer(log.storage(), log.root().child(path), FORMAT);
            }
            mark.write(file.entry());
            long hash = Integer.toUnsignedLong(mark.routingHash());
            lowestHash = Math.min(lowestHash, hash);
            highestHash = Math.max(highestHash, hash);
            count++;
            expires = Math.max(expires, mark.expires());
        }

        public Optional<MarkFile> finish(long flushId) throws IOException {
            return file == null
                    ? Optional.empty()
                    : Optional.of(
                            new MarkFile(
                                    path,
                                    scope,
                                    new HashRange(lowestHash, highestHash),
                                    count,
                                    file.finish(),
                                    expires,
                                    flushId,
                                    -1));
        }

        @Override
        public void close() throws IOException {
            if (file != null) {
                file.close();
            }
        }
    }
}
