/**
 * What an upsert's writers and committer tell each other: the rows that a flush replaces, its
 * change files, and which commit has it.
 */
@NullMarked
package io.deltaj.flink.sink.upsert.hint;

import org.jspecify.annotations.NullMarked;
