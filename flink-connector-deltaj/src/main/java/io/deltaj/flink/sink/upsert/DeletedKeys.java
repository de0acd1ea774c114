package io.deltaj.flink.sink.upsert;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.log.schema.FieldWalker;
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
 * The side file of the keys that one flush deletes. After a version byte come blocks, each with its
 * length and checksum: the key's column names, then length-prefixed keys, then an empty block.
 */
final class DeletedKeys {
    static final String DIRECTORY = "_deltaj/upsert/";

    private static final int VERSION = 1;
    private static final int BLOCK_SIZE = 1 << 16;

    private DeletedKeys() {}

    interface Visitor {
        void accept(byte[] key) throws IOException;
    }

    static void read(Storage storage, Location root, String uri, List<String> key, Visitor visitor)
            throws IOException {
        try (DataInputStream in = new DataInputStream(storage.read(root.resolveUri(uri)))) {
            if (in.readByte() != VERSION) {
                throw unusable(root, uri, "is damaged or from a newer deltaj", null);
            }
            List<String> columns =
                    StateCodec.readList(block(in, root, uri), StateCodec::readString);
            if (!columns.equals(folded(key))) {
                throw new DeltaException(
                        "Table %s has pending deletes by the primary key %s, but the sink now has the key %s. Restore the job with the former key and stop it with a savepoint first."
                                .formatted(root, columns, key));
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
        // The length is not trusted with an allocation: this reads no more than there is.
        byte[] bytes = in.readNBytes(Math.max(0, in.readInt()));
        if (in.readInt() != checksum(bytes)) {
            throw unusable(root, uri, "is damaged", null);
        }
        return new DataInputStream(new ByteArrayInputStream(bytes));
    }

    /** Not zero for an empty block, so that a run of zeros does not pass for the end. */
    private static int checksum(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return ~(int) crc.getValue();
    }

    private static List<String> folded(List<String> key) {
        return key.stream().map(FieldWalker::fold).toList();
    }

    private static DeltaException unusable(
            Location root, String uri, String reason, @Nullable Exception cause) {
        return new DeltaException(
                "Table %s cannot commit an upsert, because its file of deleted keys %s %s. Bring the file back, or start the job without state and replay its input."
                        .formatted(root, uri, reason),
                cause);
    }

    /** Writes one file per flush that deletes anything. */
    static final class Writer implements Closeable {
        private final Storage storage;
        private final Location root;
        private final List<String> key;
        private final ByteArrayOutputStream block = new ByteArrayOutputStream();
        private final DataOutputStream entries = new DataOutputStream(block);
        private @Nullable OutputFile file;

        Writer(Storage storage, Location root, List<String> key) {
            this.storage = storage;
            this.root = root;
            this.key = key;
        }

        void add(byte[] bytes, int length) throws IOException {
            if (file == null) {
                file =
                        storage.create(
                                root.child(DIRECTORY + "deletes-" + UUID.randomUUID() + ".bin"));
                file.write(VERSION);
                StateCodec.writeList(entries, folded(key), StateCodec::writeString);
                endBlock(file);
            } else if (block.size() >= BLOCK_SIZE) {
                endBlock(file);
            }
            entries.writeInt(length);
            entries.write(bytes, 0, length);
        }

        /** Makes the file durable and returns its URI, if there is one. */
        List<String> finish() throws IOException {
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
