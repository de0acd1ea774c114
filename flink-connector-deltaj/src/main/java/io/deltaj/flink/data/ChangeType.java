package io.deltaj.flink.data;

import org.apache.flink.annotation.Internal;
import org.apache.flink.types.RowKind;

import java.util.Locale;

/** The kinds of change in Delta's change data feed. */
@Internal
public enum ChangeType {
    INSERT(RowKind.INSERT),
    UPDATE_PREIMAGE(RowKind.UPDATE_BEFORE),
    UPDATE_POSTIMAGE(RowKind.UPDATE_AFTER),
    DELETE(RowKind.DELETE);

    private final RowKind rowKind;

    ChangeType(RowKind rowKind) {
        this.rowKind = rowKind;
    }

    public RowKind rowKind() {
        return rowKind;
    }

    /** Whether the change removes a row. */
    public boolean isRetraction() {
        return this == UPDATE_PREIMAGE || this == DELETE;
    }

    /** Returns the value of the {@code _change_type} column. */
    public String text() {
        return name().toLowerCase(Locale.ROOT);
    }
}
