package io.deltaj.log.dv;

import io.deltaj.common.Internal;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.Storage;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * Writes deletion vectors, many to a file. A descriptor may be committed only after {@link #finish}
 * has returned; closing before that discards the open file. If no vector is written, no file is
 * created.
 */
@Internal
public final class DeletionVectorWriter implements Closeable {
    private static final int FORMAT_VERSION = 1;
    private static final long FILE_SIZE = 64 << 20;

    private final Storage storage;
    private final Location root;
    private @Nullable OutputFile out;
    private String name = "";

    public DeletionVectorWriter(Storage storage, Location root) {
        this.storage = storage;
        this.root = root;
    }

    public DeletionVectorDescriptor write(DeletionVector vector) throws IOException {
        if (out != null && out.position() > FILE_SIZE) {
            finish();
        }
        if (out == null) {
            name = DeletionVectorReader.encode(UUID.randomUUID());
            out = storage.create(DeletionVectorReader.inTable(root, name));
            out.write(FORMAT_VERSION);
        }
        byte[] data = vector.toBytes();
        int offset = Math.toIntExact(out.position());
        out.write(
                ByteBuffer.allocate(data.length + 2 * Integer.BYTES)
                        .putInt(data.length)
                        .put(data)
                        .putInt(DeletionVectorReader.checksum(data))
                        .array());
        return new DeletionVectorDescriptor(
                DeletionVectorReader.IN_TABLE, name, offset, data.length, vector.cardinality());
    }

    /** Makes every vector written so far durable. More may follow, in a new file. */
    public void finish() throws IOException {
        if (out != null) {
            out.finish();
            close();
        }
    }

    @Override
    public void close() throws IOException {
        OutputFile open = out;
        out = null;
        if (open != null) {
            open.close();
        }
    }
}
