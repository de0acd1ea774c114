package io.deltaj.log.action;

import io.deltaj.common.Supported;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;

/**
 * Locates a deletion vector: the set of a data file's deleted rows.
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

    /** Returns the id that distinguishes this vector from others of the same data file. */
    public String uniqueId() {
        return offset == null
                ? storageType + pathOrInlineDv
                : storageType + pathOrInlineDv + '@' + offset;
    }
}
