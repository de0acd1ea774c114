package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.LazyIterator;
import io.deltaj.flink.data.StateCodec;

import org.jspecify.annotations.Nullable;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * Sorts objects by a comparator in bounded memory: full runs go to temporary files and are merged.
 * It is for lists of files. Rows are sorted in columnar form, by {@code BatchSorter}.
 */
final class ExternalSorter<T> implements AutoCloseable {
    static final int RUN_LENGTH = 40_000;
    private static final int BUFFER_SIZE = 32 << 10;

    private final Comparator<T> order;
    private final StateCodec.Writer<T> writer;
    private final StateCodec.Reader<T> reader;
    private final int runLength;
    private final List<T> items = new ArrayList<>();
    private final List<FileChannel> runs = new ArrayList<>();

    private interface Run<T> {
        @Nullable T next() throws IOException;
    }

    private record Head<T>(T item, Run<T> rest) {}

    ExternalSorter(
            Comparator<T> order,
            StateCodec.Writer<T> writer,
            StateCodec.Reader<T> reader,
            int runLength) {
        this.order = order;
        this.writer = writer;
        this.reader = reader;
        this.runLength = runLength;
    }

    void add(T item) {
        if (items.size() == runLength) {
            spill();
        }
        items.add(item);
    }

    /** Returns all items in order, once. Closing the result closes this sorter. */
    CloseableIterator<T> sorted() {
        items.sort(order);
        PriorityQueue<Head<T>> heads = new PriorityQueue<>(Comparator.comparing(Head::item, order));
        Iterator<T> last = items.iterator();
        advance(heads, () -> last.hasNext() ? last.next() : null);
        for (FileChannel run : runs) {
            DataInputStream in =
                    new DataInputStream(
                            new BufferedInputStream(Channels.newInputStream(run), BUFFER_SIZE));
            advance(heads, () -> StateCodec.readNullable(in, reader));
        }
        return new LazyIterator<>() {
            @Override
            protected @Nullable T computeNext() {
                Head<T> head = heads.poll();
                if (head == null) {
                    return null;
                }
                advance(heads, head.rest());
                return head.item();
            }

            @Override
            public void close() {
                ExternalSorter.this.close();
            }
        };
    }

    private void advance(PriorityQueue<Head<T>> heads, Run<T> run) {
        try {
            T item = run.next();
            if (item != null) {
                heads.add(new Head<>(item, run));
            }
        } catch (IOException e) {
            throw failed(e);
        }
    }

    private void spill() {
        items.sort(order);
        try {
            // On POSIX this unlinks the file at once, so even a killed process leaves nothing.
            FileChannel run =
                    FileChannel.open(
                            Files.createTempFile("deltaj-sort-", ".tmp"),
                            StandardOpenOption.READ,
                            StandardOpenOption.WRITE,
                            StandardOpenOption.DELETE_ON_CLOSE);
            runs.add(run);
            DataOutputStream out =
                    new DataOutputStream(
                            new BufferedOutputStream(Channels.newOutputStream(run), BUFFER_SIZE));
            for (T item : items) {
                StateCodec.writeNullable(out, item, writer);
            }
            StateCodec.writeNullable(out, null, writer);
            out.flush();
            run.position(0);
        } catch (IOException e) {
            throw failed(e);
        }
        items.clear();
    }

    @Override
    public void close() {
        try {
            for (FileChannel run : runs) {
                run.close();
            }
        } catch (IOException e) {
            throw failed(e);
        }
    }

    private static UncheckedIOException failed(IOException cause) {
        return new UncheckedIOException(
                "Cannot sort a long list of files in %s. Make room there, or set java.io.tmpdir."
                        .formatted(System.getProperty("java.io.tmpdir")),
                cause);
    }
}
