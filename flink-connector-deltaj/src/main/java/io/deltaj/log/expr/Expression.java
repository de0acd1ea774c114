package io.deltaj.log.expr;

import io.deltaj.common.Supported;

import java.io.Serializable;

/**
 * An immutable condition or value over the columns of a row. {@link Expressions} creates
 * expressions, and {@code toString()} gives their Spark SQL text.
 */
@Supported
public sealed interface Expression extends Serializable permits Column, Literal, Call, Cast {}
