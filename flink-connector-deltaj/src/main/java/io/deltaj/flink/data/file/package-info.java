/** Writes column batches into a table's new files, and guards the table's folder. */
@NullMarked
package io.deltaj.flink.data.file;

import org.jspecify.annotations.NullMarked;
