/**
 * The actions of a commit, and their JSON form. Actions are immutable and keep every field that the
 * protocol defines. Build them with their factories and {@code with} methods, because constructors
 * gain parameters when the protocol gains fields.
 */
@NullMarked
package io.deltaj.log.action;

import org.jspecify.annotations.NullMarked;
