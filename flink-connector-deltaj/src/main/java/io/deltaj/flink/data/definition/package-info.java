/** Reads the parts of a Flink definition that a table keeps in its properties, such as its key. */
@NullMarked
package io.deltaj.flink.data.definition;

import org.jspecify.annotations.NullMarked;
