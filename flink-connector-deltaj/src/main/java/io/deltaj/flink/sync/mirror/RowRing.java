package io.deltaj.flink.sync.mirror;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.PriorityQueue;

/**
 * One temporary file with the {@link RecentRows} of all of a subtask's tables, in which new bytes
 * overwrite the oldest. An address counts all bytes that were ever written. It is thread-safe.
 */
final class RowRing implements Closeable {
    static final long NOWHERE = -1;

    private static final Logger LOG = LoggerFactory.getLogger(RowRing.class);

    private final ScratchFile file;
    private final long capacity;
    private final PriorityQueue<Long> pins = new PriorityQueue<>();
    private long end;
    private boolean warned;

    /** Creates its file at the first row. */
    RowRing(Path directory, long capacity) {
        this.file = new ScratchFile(directory);
        this.capacity = capacity;
    }

    /** Returns the address, or {@link #NOWHERE}. Most jobs never need the bytes, so none fails. */
    synchronized long append(byte[] bytes, int length) {
        long rest = capacity - end % capacity;
        long address = length <= rest ? end : end + rest;
        if (length > capacity || (!pins.isEmpty() && address + length > pins.peek() + capacity)) {
            return NOWHERE;
        }
        end = address + length;
        try {
            file.write(address % capacity, bytes, length);
            return address;
        } catch (IOException e) {
            if (!warned) {
                warned = true;
                LOG.warn("A late truncate may be refused, because rows cannot be kept for it.", e);
            }
            return NOWHERE;
        }
    }

    /** Keeps the bytes from an address on until {@link #unpin}. Returns false if they are gone. */
    synchronized boolean pin(long address) {
        return address != NOWHERE && end <= address + capacity && pins.add(address);
    }

    synchronized void unpin(long address) {
        pins.remove(address);
    }

    /** Reads pinned bytes of one append. */
    synchronized byte[] read(long address, int length) throws IOException {
        return file.read(address % capacity, length);
    }

    @Override
    public synchronized void close() throws IOException {
        file.close();
    }
}
