/** Delta's types, their JSON form, and the rules by which a schema may change. */
@NullMarked
package io.deltaj.log.schema;

import org.jspecify.annotations.NullMarked;
