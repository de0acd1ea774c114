/**
 * Files on any store: list, read, write and put-if-absent. {@link io.deltaj.storage.Storage#of}
 * picks the implementation by each location's scheme. Nothing here knows Delta, Parquet or Flink.
 */
@NullMarked
package io.deltaj.storage;

import org.jspecify.annotations.NullMarked;
