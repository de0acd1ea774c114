package io.deltaj.log.schema;

import io.deltaj.common.Internal;

/** The keys of {@link StructField#metadata()} that have a meaning in Delta. */
@Internal
public final class FieldKeys {
    public static final String COMMENT = "comment";
    public static final String COLUMN_ID = "delta.columnMapping.id";
    public static final String PHYSICAL_NAME = "delta.columnMapping.physicalName";
    public static final String PARQUET_FIELD_ID = "parquet.field.id";
    public static final String INVARIANTS = "delta.invariants";
    public static final String GENERATION_EXPRESSION = "delta.generationExpression";
    public static final String CURRENT_DEFAULT = "CURRENT_DEFAULT";
    public static final String IDENTITY_START = "delta.identity.start";
    public static final String IDENTITY_STEP = "delta.identity.step";
    public static final String IDENTITY_HIGH_WATER_MARK = "delta.identity.highWaterMark";
    public static final String TYPE_CHANGES = "delta.typeChanges";
    public static final String COLLATIONS = "__COLLATIONS";

    /** The declared CHAR or VARCHAR type of a string column, whose length Spark enforces. */
    public static final String CHAR_TYPE = "__CHAR_VARCHAR_TYPE_STRING";

    private FieldKeys() {}
}
