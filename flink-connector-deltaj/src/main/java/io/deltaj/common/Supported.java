package io.deltaj.common;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a Flink-free type that programs may use: it keeps working in every later release, except
 * for members marked {@link Internal}.
 */
@Documented
@Supported
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Supported {}
