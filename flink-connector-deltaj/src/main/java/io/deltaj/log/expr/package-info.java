/**
 * The one expression tree, for filters, constraints and generated columns. Expressions mean what
 * they mean in Spark SQL, because that is the language in which Delta tables store them.
 */
@NullMarked
package io.deltaj.log.expr;

import org.jspecify.annotations.NullMarked;
