/**
 * Keeps one row per primary key, with deletion vectors.
 *
 * <p>Writers stream rows into new files and note deleted keys in side files, so a checkpoint holds
 * keys and never positions in the table's files. The committer turns those keys into positions in
 * the snapshot that it commits on, so restores, rescaling and other writers need no special
 * handling. Its index is only a cache, which it rebuilds whenever it is in doubt.
 */
@NullMarked
package io.deltaj.flink.sink.upsert;

import org.jspecify.annotations.NullMarked;
