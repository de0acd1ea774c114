package io.deltaj.flink.sync.cdc;

import org.apache.flink.cdc.common.data.DecimalData;
import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.data.binary.BinaryRecordData;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypeChecks;
import org.apache.flink.cdc.common.types.DataTypeRoot;

/**
 * Reads a record's fields, also those that the PostgreSQL source writes in another type than it
 * declares. The 8 bytes of such a field should hold an offset and a length.
 */
final class FieldGetters {
    private static final int DECIMAL_BYTES = 16;

    /** The digits of a {@code numeric} without a precision. The source has lost its scale. */
    record Unscaled(long digits) {}

    private FieldGetters() {}

    static RecordData.FieldGetter of(DataType type, int position) {
        RecordData.FieldGetter declared = RecordData.createFieldGetter(type.nullable(), position);
        if (type.is(DataTypeRoot.TIMESTAMP_WITH_TIME_ZONE)) {
            return record ->
                    holdsInstant(record, position)
                            ? record.getLocalZonedTimestampData(position, 6)
                            : declared.getFieldOrNull(record);
        }
        if (type.is(DataTypeRoot.DECIMAL)
                && !DecimalData.isCompact(DataTypeChecks.getPrecision(type))) {
            return record ->
                    holdsDigits(record, position)
                            ? new Unscaled(record.getLong(position))
                            : declared.getFieldOrNull(record);
        }
        return declared;
    }

    /**
     * An instant has whole microseconds, in nanoseconds, where a zoned time has its text's length.
     */
    private static boolean holdsInstant(RecordData record, int position) {
        return record instanceof BinaryRecordData
                && !record.isNullAt(position)
                && record.getLong(position) > 0
                && (int) record.getLong(position) % 1000 == 0;
    }

    private static boolean holdsDigits(RecordData record, int position) {
        if (!(record instanceof BinaryRecordData binary) || record.isNullAt(position)) {
            return false;
        }
        long offset = record.getLong(position) >> Integer.SIZE;
        int length = (int) record.getLong(position);
        return length < 1
                || length > DECIMAL_BYTES
                || offset < binary.getFixedLengthPartSize()
                || offset + length > binary.getSizeInBytes();
    }
}
