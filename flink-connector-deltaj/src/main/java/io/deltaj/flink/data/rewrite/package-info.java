/**
 * Changes a table's existing files while other writers do the same.
 *
 * <p>{@link io.deltaj.flink.data.rewrite.FileVersion} deletes rows from a file, and tells which
 * rows others deleted. {@link io.deltaj.flink.data.rewrite.FileTracker} follows the live files.
 *
 * <p>Compaction and OPTIMIZE group files into {@link io.deltaj.flink.data.rewrite.Bin}s and rewrite
 * each bin separately. One commit then replaces the files, and carries over the rows that were
 * deleted from them in the meantime.
 */
@NullMarked
package io.deltaj.flink.data.rewrite;

import org.jspecify.annotations.NullMarked;
