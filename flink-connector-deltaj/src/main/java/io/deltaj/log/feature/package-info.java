/** What a table's protocol and properties ask of readers and writers, and what deltaj can meet. */
@NullMarked
package io.deltaj.log.feature;

import org.jspecify.annotations.NullMarked;
