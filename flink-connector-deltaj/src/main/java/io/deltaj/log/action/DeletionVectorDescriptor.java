package io.deltaj.log.action;

import io.deltaj.common.Supported;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;

/**
 * Says where the set of a file's deleted rows is kept.
 *
 * @param storageType {@code u} for a file in the table, {@code p} for an absolute path, {@code i}
 *     for inline data
 * @param cardinality the number of deleted rows
 */
@Supported
public record DeletionVectorDescriptor(
        String storageType,
        String pathOrInlineDv,
        @Nullable Integer offset,
        int sizeInBytes,
        long cardinality)
        implements Serializable {

    /** Returns what tells this vector from the file's other ones. */
    public String uniqueId() {
        return offset == null
                ? storageType + pathOrInlineDv
                : storageType + pathOrInlineDv + '@' + offset;
    }
}
