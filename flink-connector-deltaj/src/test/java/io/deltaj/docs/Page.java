package io.deltaj.docs;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Names the page whose examples a test runs, by its path from docs/. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@interface Page {
    String value();
}
