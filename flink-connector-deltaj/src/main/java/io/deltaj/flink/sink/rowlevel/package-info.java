/**
 * DELETE, UPDATE and MERGE. Flink finds the rows and names each by file and position; the writers
 * read what else they need from those files, at the version that the statement read.
 */
@NullMarked
package io.deltaj.flink.sink.rowlevel;

import org.jspecify.annotations.NullMarked;
