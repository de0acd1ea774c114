package io.deltaj.log.schema;

import io.deltaj.common.Supported;

import java.io.Serializable;

/**
 * A Delta type. {@code toString()} gives the name that Spark prints for it.
 *
 * <p>Wherever single values are handled (literals, partition values, statistics), each type has one
 * Java class: see {@link PrimitiveType} and {@link IntervalType}, {@code BigDecimal} for a decimal,
 * a {@code List} for an array and for a struct's fields in order, and a {@code Map} for a map.
 */
@Supported
public sealed interface DataType extends Serializable
        permits PrimitiveType, DecimalType, IntervalType, ArrayType, MapType, StructType {}
