/**
 * Checks the builder's settings, and resolves them to the versions and the schema that a job reads.
 */
@NullMarked
package io.deltaj.flink.source.query;

import org.jspecify.annotations.NullMarked;
