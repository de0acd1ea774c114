package io.deltaj.parquet.write;

import io.deltaj.common.Internal;

import org.apache.parquet.format.ColumnChunk;

/**
 * What the end of the file must say about a column chunk.
 *
 * @param columnIndex serialized; empty if some page has values but no bounds
 * @param offsetIndex serialized
 */
@Internal
public record WrittenChunk(ColumnChunk metadata, byte[] columnIndex, byte[] offsetIndex) {}
