package io.deltaj.log.dv;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import java.util.zip.CRC32;

/** Locates and reads the deletion vector that a descriptor refers to. */
@Internal
public final class DeletionVectorReader {
    static final String IN_TABLE = "u";
    private static final String INLINE = "i";
    private static final String ABSOLUTE = "p";
    private static final int UUID_BYTES = 16;
    private static final int UUID_CHARACTERS = 20;

    /** A larger size is checked against the file's length before a buffer is allocated. */
    private static final int TRUSTED_SIZE = 1 << 20;

    private DeletionVectorReader() {}

    /** Returns a vector that the caller may change. Without a descriptor it is empty. */
    public static DeletionVector read(
            Storage storage, Location root, @Nullable DeletionVectorDescriptor descriptor) {
        if (descriptor == null) {
            return new DeletionVector();
        }
        Optional<Location> file = location(root, descriptor);
        String name = file.map(Location::toString).orElse("in the log");
        try {
            DeletionVector vector =
                    DeletionVector.fromBytes(
                            file.isPresent()
                                    ? readStored(storage, file.get(), descriptor)
                                    : Z85.decode(
                                            descriptor.pathOrInlineDv(), descriptor.sizeInBytes()));
            if (vector.cardinality() != descriptor.cardinality()) {
                throw new IOException(
                        "it has %s rows where the log says %s"
                                .formatted(vector.cardinality(), descriptor.cardinality()));
            }
            return vector;
        } catch (NoSuchFileException e) {
            throw TableError.of(root, "lacks the deletion vector %s", name)
                    .causedBy(e)
                    .remedy("It may have been vacuumed: read a newer version");
        } catch (IOException | IllegalArgumentException e) {
            throw unreadable(root, name, e);
        }
    }

    /**
     * Returns a descriptor that holds the vector inline, which suits small or temporary vectors.
     */
    public static DeletionVectorDescriptor inline(DeletionVector vector) {
        byte[] bytes = vector.toBytes();
        return new DeletionVectorDescriptor(
                INLINE, Z85.encode(bytes), null, bytes.length, vector.cardinality());
    }

    public static boolean hasAbsolutePath(DeletionVectorDescriptor descriptor) {
        return descriptor.storageType().equals(ABSOLUTE);
    }

    /** Returns the file that holds a vector; empty if it is inline. */
    public static Optional<Location> location(Location root, DeletionVectorDescriptor descriptor) {
        String text = descriptor.pathOrInlineDv();
        try {
            return switch (descriptor.storageType()) {
                case INLINE -> Optional.empty();
                case ABSOLUTE -> Optional.of(root.resolveUri(text));
                case IN_TABLE -> Optional.of(inTable(root, text));
                default -> throw new IllegalArgumentException("its storage type is unknown");
            };
        } catch (IllegalArgumentException e) {
            throw unreadable(root, descriptor.uniqueId(), e);
        }
    }

    /**
     * Returns the descriptor's {@code pathOrInlineDv} for a file with this id in the table's root
     * folder.
     */
    static String encode(UUID id) {
        ByteBuffer bytes = ByteBuffer.allocate(UUID_BYTES);
        bytes.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
        return Z85.encode(bytes.array());
    }

    /**
     * Resolves a {@code pathOrInlineDv} of storage type {@code u}: an optional folder, followed by
     * a UUID in Z85.
     */
    static Location inTable(Location root, String text) {
        int split = Math.max(0, text.length() - UUID_CHARACTERS);
        ByteBuffer id = ByteBuffer.wrap(Z85.decode(text.substring(split), UUID_BYTES));
        return root.child(text.substring(0, split))
                .child("deletion_vector_" + new UUID(id.getLong(), id.getLong()) + ".bin");
    }

    private static byte[] readStored(
            Storage storage, Location file, DeletionVectorDescriptor vector) throws IOException {
        Integer given = vector.offset();
        long offset = given == null ? 0 : given;
        int size = vector.sizeInBytes();
        long framed = size + 2L * Integer.BYTES;
        try (InputFile in = storage.open(file)) {
            if (offset < 0
                    || size < 0
                    || framed >= Integer.MAX_VALUE
                    || (size > TRUSTED_SIZE && offset + framed > in.length())) {
                throw new EOFException();
            }
            byte[] bytes = new byte[(int) framed];
            in.readFully(offset, bytes, 0, bytes.length);
            ByteBuffer frame = ByteBuffer.wrap(bytes);
            byte[] data = Arrays.copyOfRange(bytes, Integer.BYTES, Integer.BYTES + size);
            if (frame.getInt(0) != size || frame.getInt(Integer.BYTES + size) != checksum(data)) {
                throw new IOException("its size or checksum is wrong");
            }
            return data;
        }
    }

    static int checksum(byte[] data) {
        CRC32 crc = new CRC32();
        crc.update(data);
        return (int) crc.getValue();
    }

    private static DeltaException unreadable(Location root, String name, Exception cause) {
        String reason = cause instanceof EOFException ? "the file ends early" : cause.getMessage();
        return TableError.cannot(
                        "read", root, "the deletion vector %s is unreadable: %s", name, reason)
                .causedBy(cause)
                .remedy("If it is damaged, recover it from a backup or restore an earlier version");
    }
}
