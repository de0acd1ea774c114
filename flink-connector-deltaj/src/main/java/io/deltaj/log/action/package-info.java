/**
 * What a commit is made of, and its JSON form. Actions are immutable and keep every field of the
 * protocol. Build them with their factories and {@code with} methods: a constructor grows when the
 * protocol does.
 */
@NullMarked
package io.deltaj.log.action;

import org.jspecify.annotations.NullMarked;
