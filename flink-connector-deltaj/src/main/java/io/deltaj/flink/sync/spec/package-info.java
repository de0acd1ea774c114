/** The checked settings of a sink of many tables, and the names that it gives them. */
@NullMarked
package io.deltaj.flink.sync.spec;

import org.jspecify.annotations.NullMarked;
