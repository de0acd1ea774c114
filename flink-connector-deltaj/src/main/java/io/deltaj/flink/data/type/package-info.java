/** How Flink's types and single values correspond to Delta's. */
@NullMarked
package io.deltaj.flink.data.type;

import org.jspecify.annotations.NullMarked;
