/**
 * Keeps one row per primary key, with deletion vectors.
 *
 * <p>Writers stream rows into new files and note deleted keys in side files, so a checkpoint holds
 * keys and never positions in the table's files. The committer turns those keys into positions in
 * the very snapshot that it commits on, which makes restores, rescaling and other writers all the
 * same case. Its index is only a cache: in any doubt it is thrown away and read again.
 */
@NullMarked
package io.deltaj.flink.sink.upsert;

import org.jspecify.annotations.NullMarked;
