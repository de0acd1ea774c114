/** A stable sort of column batches by a long key, which spills to local disk. */
@NullMarked
package io.deltaj.flink.data.sort;

import org.jspecify.annotations.NullMarked;
