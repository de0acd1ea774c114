package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.WriterContext;

import java.io.IOException;

/** A statement's writer, whose buffers and files are all its editor's. */
interface EditingWriter extends ModeWriter {
    RowEditor editor();

    /**
     * A statement writes for the version that it read, and its commit conflicts with any other
     * layout.
     */
    @Override
    default void changeLayout(WriterContext changed) {}

    @Override
    default long bufferedBytes() {
        return editor().bufferedBytes();
    }

    @Override
    default void close() throws IOException {
        editor().close();
    }
}
