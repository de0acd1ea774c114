/** New files of a table, written from column batches: their columns, names, size and statistics. */
@NullMarked
package io.deltaj.flink.data.file;

import org.jspecify.annotations.NullMarked;
