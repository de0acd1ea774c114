package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.file.BlockFile;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.UUID;

/**
 * The {@link BlockFile} of the keys that one flush deletes. Its header has the key's column names,
 * and each entry is a length-prefixed key.
 */
@Internal
public final class DeletedKeys {
    public static final String DIRECTORY = "_deltaj/upsert/";

    private static final int VERSION = 1;

    private DeletedKeys() {}

    public interface Visitor {
        void accept(byte[] key) throws IOException;
    }

    public static void read(
            Storage storage, Location root, String uri, PrimaryKey key, Visitor visitor)
            throws IOException {
        try {
            BlockFile.read(
                    storage,
                    root.resolveUri(uri),
                    VERSION,
                    header ->
                            requireKey(
                                    root, StateCodec.readList(header, StateCodec::readString), key),
                    entry -> visitor.accept(StateCodec.readBytes(entry)));
        } catch (NoSuchFileException e) {
            throw unusable(root, uri, "is gone", e);
        } catch (BlockFile.DamageException e) {
            throw unusable(root, uri, String.valueOf(e.getMessage()), e.getCause());
        }
    }

    private static void requireKey(Location root, List<String> columns, PrimaryKey key) {
        if (!columns.equals(key.foldedColumns())) {
            throw TableError.of(
                            root,
                            "has pending deletes by the primary key %s, but the sink now has the key %s",
                            columns,
                            key)
                    .remedy(
                            "Restore the job with the former key and stop it with a savepoint first");
        }
    }

    private static DeltaException unusable(
            Location root, String uri, String reason, @Nullable Throwable cause) {
        return TableError.of(
                        root,
                        "cannot commit an upsert, because its file of deleted keys %s %s",
                        uri,
                        reason)
                .causedBy(cause)
                .remedy("Bring the file back, or start the job without state and replay its input");
    }

    /** Writes one file per flush that deletes anything. */
    public static final class Writer implements Closeable {
        private final Storage storage;
        private final Location root;
        private final PrimaryKey key;
        private BlockFile.@Nullable Writer file;
        private String uri = "";

        public Writer(Storage storage, Location root, PrimaryKey key) {
            this.storage = storage;
            this.root = root;
            this.key = key;
        }

        public void add(byte[] bytes, int length) throws IOException {
            if (file == null) {
                uri = DIRECTORY + "deletes-" + UUID.randomUUID() + ".bin";
                file = new BlockFile.Writer(storage, root.child(uri), VERSION);
                StateCodec.writeList(file.header(), key.foldedColumns(), StateCodec::writeString);
            }
            DataOutput entry = file.entry();
            entry.writeInt(length);
            entry.write(bytes, 0, length);
        }

        /** Makes the file durable and returns its URI, if there is one. */
        public List<String> finish() throws IOException {
            if (file == null) {
                return List.of();
            }
            try (BlockFile.Writer finishing = file) {
                file = null;
                finishing.finish();
                return List.of(uri);
            }
        }

        @Override
        public void close() throws IOException {
            if (file != null) {
                file.close();
            }
        }
    }
}
