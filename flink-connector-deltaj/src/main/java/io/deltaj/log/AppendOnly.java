package io.deltaj.log;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;

/**
 * Enforces {@code delta.appendOnly}. The property alone decides, even if the protocol lacks the
 * feature, as in Spark: whoever set the property wants the rows kept.
 */
@Internal
public final class AppendOnly {
    private AppendOnly() {}

    /** Refuses to update, delete or overwrite the rows of an append-only table. */
    public static void checkRowsMayChange(Object table, Metadata metadata) {
        checkRowsMayChange(table, metadata, "");
    }

    /**
     * Like {@link #checkRowsMayChange(Object, Metadata)}, with a second remedy.
     *
     * @param otherRemedy a sentence that is appended to the message
     */
    public static void checkRowsMayChange(Object table, Metadata metadata, String otherRemedy) {
        if (TableProperty.APPEND_ONLY.get(table.toString(), metadata.configuration())) {
            throw TableError.of(table, "is append-only, so its rows cannot be changed or removed")
                    .remedy(
                            "Set its property '%s' = 'false' first.%s",
                            TableProperty.APPEND_ONLY.key(),
                            otherRemedy.isEmpty() ? "" : " " + otherRemedy);
        }
    }
}
