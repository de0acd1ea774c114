/** The rules that a table's metadata lays on every new row, and the values it supplies. */
@NullMarked
package io.deltaj.log.constraint;

import org.jspecify.annotations.NullMarked;
