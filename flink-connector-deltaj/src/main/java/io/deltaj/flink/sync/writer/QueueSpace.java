package io.deltaj.flink.sync.writer;

import io.deltaj.flink.sync.mirror.ScratchFile;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap and the one temporary file that all {@link EventQueue}s of a subtask use. One thread
 * writes, and then many may read.
 */
final class QueueSpace implements Closeable {
    private final ScratchFile file;
    private final AtomicLong heapBytes = new AtomicLong();
    private volatile long diskBytes;

    QueueSpace(Path directory) {
        this.file = new ScratchFile(directory);
    }

    byte[] allocate(int size) {
        heapBytes.addAndGet(size);
        return new byte[size];
    }

    void release(int size) {
        heapBytes.addAndGet(-size);
    }

    /** Appends to the file, and returns where the bytes start in it. */
    long write(byte[] bytes, int length) throws IOException {
        long start = diskBytes;
        file.write(start, bytes, length);
        diskBytes = start + length;
        return start;
    }

    byte[] read(long start, int length) throws IOException {
        return file.read(start, length);
    }

    long heapBytes() {
        return heapBytes.get();
    }

    long diskBytes() {
        return diskBytes;
    }

    /** Deletes the file, which no queue may need any more. The space can be used again. */
    @Override
    public void close() throws IOException {
        diskBytes = 0;
        file.close();
    }
}
