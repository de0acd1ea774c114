/** The deletes that a table remembers under {@code sink.order-by}, so that older puts lose. */
@NullMarked
package io.deltaj.flink.data.mark;

import org.jspecify.annotations.NullMarked;
