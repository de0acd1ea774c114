/**
 * Column batches to and from Parquet files, with no knowledge of Delta or Flink and no Hadoop. This
 * package holds what the {@code read} and {@code write} packages share.
 */
@NullMarked
package io.deltaj.parquet;

import org.jspecify.annotations.NullMarked;
