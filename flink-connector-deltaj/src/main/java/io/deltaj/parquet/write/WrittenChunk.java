package io.deltaj.parquet.write;

import org.apache.parquet.format.ColumnChunk;

/**
 * A written column chunk's metadata and page indexes, for the footer.
 *
 * @param columnIndex serialized; empty if some page has values but no bounds
 * @param offsetIndex serialized
 */
record WrittenChunk(ColumnChunk metadata, byte[] columnIndex, byte[] offsetIndex) {}
