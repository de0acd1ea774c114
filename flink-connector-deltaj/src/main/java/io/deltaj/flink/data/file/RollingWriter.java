package io.deltaj.flink.data.file;

import io.deltaj.log.action.AddFile;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.write.ParquetWriter;
import io.deltaj.parquet.write.WrittenFile;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.PercentEncoding;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Writes one partition's batches, and rolls to a new file at the target size. */
@Internal
public final class RollingWriter implements Closeable {
    /** Writes shrink as a file fills, down to this fraction of the target size. */
    private static final int SMALLEST_STEP_DIVISOR = 256;

    private final Storage storage;
    private final FileLayout layout;
    private final Map<String, String> partitionValues;
    private final List<NewFile> finished = new ArrayList<>();
    private @Nullable OpenFile current;

    private record OpenFile(String name, ParquetWriter writer) {}

    /** Takes partition values as the log stores them. The first row creates the first file. */
    public RollingWriter(Storage storage, FileLayout layout, Map<String, String> partitionValues) {
        this.storage = storage;
        this.layout = layout;
        this.partitionValues = partitionValues;
    }

    /** Adds consecutive rows of a batch that has the layout's fields. */
    public void write(ColumnBatch batch, int from, int count) throws IOException {
        long target = layout.settings().targetFileSize();
        for (int done = 0, step; done < count; done += step) {
            ParquetWriter writer = open().writer();
            long room =
                    Math.max(target / SMALLEST_STEP_DIVISOR, target - writer.estimatedFileSize());
            step = batch.rowsWithin(from + done, count - done, room);
            writer.write(batch, from + done, step);
            if (writer.hasReached(target)) {
                // The size of buffered values is only an estimate, so check the written size.
                // Compaction terminates only if every file but the last reaches half the target.
                writer.flushRowGroup();
                if (writer.estimatedFileSize() >= target / 2) {
                    finishFile();
                }
            }
        }
    }

    /** Returns the heap bytes held. {@link #freeMemory} releases a large part of them. */
    public long memorySize() {
        return current == null ? 0 : current.writer().memorySize();
    }

    /** Whether the open file's buffers, and a store's copy of the file, fit in this many bytes. */
    public boolean isSmallerThan(long bytes) {
        return current == null || memorySize() + current.writer().estimatedFileSize() < bytes;
    }

    /**
     * Frees memory by sealing pages or ending the row group. It never ends a file below half of the
     * target size, because compaction would rewrite that file again. So the file's footer can
     * exceed a very small budget.
     */
    public void freeMemory() throws IOException {
        if (current != null && !current.writer().freeMemory()) {
            current.writer().flushRowGroup();
            if (current.writer().estimatedFileSize() >= layout.settings().targetFileSize() / 2) {
                finishFile();
            }
        }
    }

    /**
     * Like {@link #freeMemory}, but ends a file of any size if its footer holds most of the memory.
     */
    public void freeMemoryOrFinishFile() throws IOException {
        if (current != null && !current.writer().freeMemory()) {
            finishFile();
        }
    }

    /** Makes the open file durable. The next row starts another. */
    public void finishFile() throws IOException {
        OpenFile file = current;
        if (file == null) {
            return;
        }
        WrittenFile written = file.writer().finish();
        FileStatus status = written.status();
        AddFile add =
                AddFile.of(
                        PercentEncoding.encodePath(file.name()),
                        partitionValues,
                        status.size(),
                        status.modificationTime());
        finished.add(new NewFile(add.withStats(layout.stats(written)), written.rowCount()));
        current = null;
        file.writer().close();
    }

    /** Finishes the open file and returns all files. {@link #close} does not delete them. */
    public List<NewFile> takeFiles() throws IOException {
        finishFile();
        List<NewFile> files = List.copyOf(finished);
        finished.clear();
        return files;
    }

    private OpenFile open() throws IOException {
        if (current == null) {
            FileSettings settings = layout.settings();
            String name = layout.newName(partitionValues);
            current =
                    new OpenFile(
                            name,
                            new ParquetWriter(
                                    storage.create(settings.root().child(name)),
                                    layout.fields(),
                                    settings.compression()));
        }
        return current;
    }

    /**
     * Deletes the files that {@link #takeFiles} has not returned, since no commit can have them.
     */
    @Override
    public void close() throws IOException {
        Location root = layout.settings().root();
        List<Location> unwanted =
                finished.stream().map(file -> root.resolveUri(file.add().path())).toList();
        OpenFile file = current;
        finished.clear();
        current = null;
        if (file != null) {
            file.writer().close();
        }
        if (!unwanted.isEmpty()) {
            storage.delete(unwanted);
        }
    }
}
