package io.deltaj.flink.sink.upsert.keys;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * Memory in a mapped temporary file. It counts against neither the heap nor Flink's limit on direct
 * memory. The file is unlinked once it is open, so even a killed process leaves nothing behind.
 */
final class MappedFile implements Closeable {
    /**
     * Written in one call, so that Linux can back the file with huge pages, which halves the time
     * of a lookup. A heap buffer would be copied to a direct one for each thread.
     */
    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(2 << 20);

    private final Path directory;
    private final FileChannel file;
    private long length;

    MappedFile(Path directory) throws IOException {
        this.directory = directory;
        Path path = Files.createDirectories(directory).resolve("deltaj-keys-" + UUID.randomUUID());
        this.file = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
    }

    /** Adds zeros to the file, and maps them. */
    ByteBuffer extend(long bytes) throws IOException {
        long start = length;
        try {
            // With a sparse file, a full disk would show as a memory fault at some later write.
            while (length < start + bytes) {
                length += file.write(ZEROS.duplicate(), length);
            }
            return file.map(FileChannel.MapMode.READ_WRITE, start, bytes)
                    .order(ByteOrder.nativeOrder());
        } catch (IOException e) {
            throw new IOException(
                    "Cannot keep %s MB of keys and changes in %s. Give Flink's 'io.tmp.dirs' a local disk with more room."
                            .formatted((start + bytes) >> 20, directory),
                    e);
        }
    }

    /** A mapping lasts until it is collected, but truncation frees its disk and memory now. */
    @Override
    public void close() throws IOException {
        if (file.isOpen()) {
            // A cancelled task's thread is interrupted, and a channel fails on such a thread.
            boolean interrupted = Thread.interrupted();
            try (file) {
                file.truncate(0);
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }
}
