package io.deltaj.log.action;

import io.deltaj.common.Supported;

/** A named piece of table state. Names that start with {@code delta.} belong to the protocol. */
@Supported
public record DomainMetadata(String domain, String configuration, boolean removed)
        implements Action {

    public static DomainMetadata of(String domain, String configuration) {
        return new DomainMetadata(domain, configuration, false);
    }

    /** Returns the action that deletes this domain. */
    public DomainMetadata remove() {
        return new DomainMetadata(domain, configuration, true);
    }
}
