/** Deletion vectors: the rows of a data file that are no longer in the table, and their files. */
@NullMarked
package io.deltaj.log.dv;

import org.jspecify.annotations.NullMarked;
