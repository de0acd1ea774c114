/**
 * Keeps one row per primary key, with deletion vectors.
 *
 * <p>Keys are the truth. A checkpoint holds the new files and the deleted keys, and those alone
 * define its commit. The positions of the replaced rows are a hint: each writer finds them for its
 * range of keys, and the committer checks them against the commits that the writer has not seen.
 */
@NullMarked
package io.deltaj.flink.sink.upsert;

import org.jspecify.annotations.NullMarked;
