package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.Storage;

import org.jspecify.annotations.Nullable;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32;

/**
 * The side file of the keys that one flush deletes. It has a version byte and then blocks, each
 * with a length and a checksum. The first block holds the key's column names, the next ones hold
 * length-prefixed keys, and an empty block ends the file.
 */
@Internal
public final class DeletedKeys {
    public static final String DIRECTORY = "_deltaj/upsert/";

    private static final int VERSION = 1;
    private static final int BLOCK_SIZE = 1 << 16;

    private DeletedKeys() {}

    public interface Visitor {
        void accept(byte[] key) throws IOException;
    }

    public static void read(
            Storage storage, Location root, String uri, PrimaryKey key, Visitor visitor)
            throws IOException {
        try (DataInputStream in = new DataInputStream(storage.read(root.resolveUri(uri)))) {
            if (in.readByte() != VERSION) {
                throw unusable(root, uri, "is damaged or from a newer deltaj", null);
            }
            List<String> columns =
                    StateCodec.readList(block(in, root, uri), StateCodec::readString);
            if (!columns.equals(key.foldedColumns())) {
                throw TableError.of(
                                root,
                                "has pending deletes by the primary key %s, but the sink now has the key %s",
                                columns,
                                key)
                        .remedy(
                                "Restore the job with the former key and stop it with a savepoint first");
            }
            for (DataInputStream keys = block(in, root, uri);
                    keys.available() > 0;
                    keys = block(in, root, uri)) {
                while (keys.available() > 0) {
                    visitor.accept(StateCodec.readBytes(keys));
                }
            }
        } catch (NoSuchFileException | EOFException e) {
            throw unusable(root, uri, e instanceof EOFException ? "is damaged" : "is gone", e);
        }
    }

    private static DataInputStream block(DataInputStream in, Location root, String uri)
            throws IOException {
        // readNBytes allocates as it reads, so a damaged length cannot exhaust the heap.
        byte[] bytes = in.readNBytes(Math.max(0, in.readInt()));
        if (in.readInt() != checksum(bytes)) {
            throw unusable(root, uri, "is damaged", null);
        }
        return new DataInputStream(new ByteArrayInputStream(bytes));
    }

    /**
     * Inverts the CRC, so that a run of zeros is not a valid empty block, which would end the file.
     */
    public static int checksum(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return ~(int) crc.getValue();
    }

    private static DeltaException unusable(
            Location root, String uri, String reason, @Nullable Exception cause) {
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
        private final ByteArrayOutputStream block = new ByteArrayOutputStream();
        private final DataOutputStream entries = new DataOutputStream(block);
        private @Nullable OutputFile file;

        public Writer(Storage storage, Location root, PrimaryKey key) {
            this.storage = storage;
            this.root = root;
            this.key = key;
        }

        public void add(byte[] bytes, int length) throws IOException {
            if (file == null) {
                file =
                        storage.create(
                                root.child(DIRECTORY + "deletes-" + UUID.randomUUID() + ".bin"));
                file.write(VERSION);
                StateCodec.writeList(entries, key.foldedColumns(), StateCodec::writeString);
                endBlock(file);
            } else if (block.size() >= BLOCK_SIZE) {
                endBlock(file);
            }
            entries.writeInt(length);
            entries.write(bytes, 0, length);
        }

        /** Makes the file durable and returns its URI, if there is one. */
        public List<String> finish() throws IOException {
            if (file == null) {
                return List.of();
            }
            try (OutputFile finishing = file) {
                file = null;
                endBlock(finishing);
                endBlock(finishing);
                finishing.finish();
                return List.of(DIRECTORY + finishing.location().name());
            }
        }

        private void endBlock(OutputFile target) throws IOException {
            byte[] bytes = block.toByteArray();
            block.reset();
            DataOutputStream out = new DataOutputStream(target);
            StateCodec.writeBytes(out, bytes);
            out.writeInt(checksum(bytes));
        }

        @Override
        public void close() throws IOException {
            if (file != null) {
                file.close();
            }
        }
    }
}
