/** The jobs that tests submit to a real cluster. Their jar holds nothing of the connector. */
@NullMarked
package io.deltaj.e2e.jobs;

import org.jspecify.annotations.NullMarked;
