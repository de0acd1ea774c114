package io.deltaj.flink.sink.mode;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;

/**
 * What a {@link ModeWriter} has learnt from a source's log, and hands to the table's next writer.
 */
@Internal
public interface WriterMemory extends Closeable {}
