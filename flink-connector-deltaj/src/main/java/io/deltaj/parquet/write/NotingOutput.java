package io.deltaj.parquet.write;

import io.deltaj.parquet.read.NotedGroup;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;

import java.io.IOException;
import java.util.List;
import java.util.zip.CRC32;

/** Passes one row group's chunks on to their file, and makes a {@link NotedGroup} of them. */
final class NotingOutput extends OutputFile {
    private final OutputFile file;
    private final CRC32 checksum = new CRC32();

    NotingOutput(OutputFile file) {
        this.file = file;
    }

    /** Writes the note, after the last chunk. */
    void writeNote(List<WrittenChunk> chunks, byte[] note) throws IOException {
        NotedGroup.mark(chunks.get(0).metadata().meta_data, note, checksum);
        file.write(note);
    }

    @Override
    public void write(int value) throws IOException {
        checksum.update(value);
        file.write(value);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        checksum.update(bytes, offset, length);
        file.write(bytes, offset, length);
    }

    @Override
    public Location location() {
        return file.location();
    }

    @Override
    public long position() {
        return file.position();
    }

    @Override
    public FileStatus finish() throws IOException {
        return file.finish();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
