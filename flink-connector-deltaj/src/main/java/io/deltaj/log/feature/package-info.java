/**
 * Table features, properties and constraints: what a table requires of readers and writers, and
 * which of it deltaj supports.
 */
@NullMarked
package io.deltaj.log.feature;

import org.jspecify.annotations.NullMarked;
