/**
 * The rules by which a change meets its key's stored row, and the files that keep such changes
 * until they are committed.
 */
@NullMarked
package io.deltaj.flink.data.merge;

import org.jspecify.annotations.NullMarked;
