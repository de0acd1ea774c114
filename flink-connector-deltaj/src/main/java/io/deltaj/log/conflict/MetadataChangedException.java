package io.deltaj.log.conflict;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** Another writer changed the table's schema, partitioning or properties. */
@Supported
public final class MetadataChangedException extends ConflictException {
    private static final long serialVersionUID = 1L;

    @Internal
    public MetadataChangedException(String table, long version) {
        super(table, version, "changed the schema or the properties");
    }
}
