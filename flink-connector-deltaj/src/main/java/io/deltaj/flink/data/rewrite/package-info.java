/**
 * Rewrites files without changing the table's rows, for compaction and OPTIMIZE alike. Files are
 * grouped into {@link io.deltaj.flink.data.rewrite.Bin}s, each bin is rewritten by itself, and one
 * commit swaps the files, whatever was deleted from them in the meantime.
 */
@NullMarked
package io.deltaj.flink.data.rewrite;

import org.jspecify.annotations.NullMarked;
