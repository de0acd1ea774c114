/** Every option, declared once, and the validated set that a source or sink is built from. */
@NullMarked
package io.deltaj.flink.options;

import org.jspecify.annotations.NullMarked;
