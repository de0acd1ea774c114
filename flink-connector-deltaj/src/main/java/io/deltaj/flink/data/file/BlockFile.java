package io.deltaj.flink.data.file;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.Storage;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.zip.CRC32;

/**
 * A side file of entries. It has a version byte and then blocks, each with a length and a checksum.
 * The first block is a header, the next ones hold whole entries, and an empty block ends the file.
 */
@Internal
public final class BlockFile {
    private static final int BLOCK_SIZE = 1 << 16;

    private BlockFile() {}

    /** Reads a header or one entry. */
    public interface Parser {
        void parse(DataInput in) throws IOException;
    }

    /** Says, in words that can follow the file's name, why it cannot be read. */
    public static final class DamageException extends IOException {
        private static final long serialVersionUID = 1L;

        private DamageException(String predicate, @Nullable Throwable cause) {
            super(predicate, cause);
        }
    }

    public static void read(
            Storage storage, Location file, int version, Parser header, Parser entry)
            throws IOException {
        try (DataInputStream in = new DataInputStream(storage.read(file))) {
            if (in.readByte() != version) {
                throw new DamageException("is damaged or from a newer deltaj", null);
            }
            header.parse(block(in));
            for (DataInputDeserializer block = block(in);
                    block.available() > 0;
                    block = block(in)) {
                while (block.available() > 0) {
                    entry.parse(block);
                }
            }
        } catch (EOFException e) {
            throw new DamageException("is damaged", e);
        }
    }

    private static DataInputDeserializer block(DataInputStream in) throws IOException {
        // readNBytes allocates as it reads, so a damaged length cannot exhaust the heap.
        byte[] bytes = in.readNBytes(Math.max(0, in.readInt()));
        if (in.readInt() != checksum(bytes)) {
            throw new DamageException("is damaged", null);
        }
        return new DataInputDeserializer(bytes);
    }

    /**
     * Inverts the CRC, so that a run of zeros is not a valid empty block, which would end the file.
     */
    public static int checksum(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return ~(int) crc.getValue();
    }

    /** Writes one file, which must get at least one entry. */
    public static final class Writer implements Closeable {
        private final OutputFile file;
        private final DataOutputSerializer block = new DataOutputSerializer(256);
        private final int version;
        private long size;

        public Writer(Storage storage, Location location, int version) throws IOException {
            this.file = storage.create(location);
            this.version = version;
        }

        /** Returns where to write the header, before the first entry. */
        public DataOutput header() {
            return block;
        }

        /** Returns where to write the next entry. */
        public DataOutput entry() throws IOException {
            if (size == 0) {
                file.write(version);
                size = 1;
                endBlock();
            } else if (block.length() >= BLOCK_SIZE) {
                endBlock();
            }
            return block;
        }

        /** Makes the file durable, and returns its size. */
        public long finish() throws IOException {
            endBlock();
            endBlock();
            file.finish();
            return size;
        }

        private void endBlock() throws IOException {
            byte[] bytes = block.getCopyOfBuffer();
            block.clear();
            DataOutputStream out = new DataOutputStream(file);
            StateCodec.writeBytes(out, bytes);
            out.writeInt(checksum(bytes));
            size += out.size();
        }

        /** Discards the file unless it is finished. */
        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
