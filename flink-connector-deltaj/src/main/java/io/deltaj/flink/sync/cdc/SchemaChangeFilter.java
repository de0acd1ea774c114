package io.deltaj.flink.sync.cdc;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.schema.SchemaMerger;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.apache.flink.cdc.common.event.AlterColumnTypeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.exceptions.UnsupportedSchemaChangeEventException;
import org.apache.flink.cdc.common.pipeline.SchemaChangeBehavior;
import org.apache.flink.cdc.common.sink.MetadataApplier;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.table.types.logical.RowType;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * Tells Flink CDC which schema changes to pass on. It changes no table: Flink CDC calls it outside
 * any checkpoint, and perhaps twice, so the writers commit each change in order with the rows.
 */
final class SchemaChangeFilter implements MetadataApplier {
    private static final long serialVersionUID = 1L;

    private final SchemaChangeBehavior behavior;
    private Set<SchemaChangeEventType> accepted = EnumSet.allOf(SchemaChangeEventType.class);

    SchemaChangeFilter(SchemaChangeBehavior behavior) {
        this.behavior = behavior;
    }

    @Override
    public Set<SchemaChangeEventType> getSupportedSchemaEvolutionTypes() {
        return EnumSet.complementOf(EnumSet.of(SchemaChangeEventType.ALTER_TABLE_COMMENT));
    }

    @Override
    public MetadataApplier setAcceptedSchemaEvolutionTypes(Set<SchemaChangeEventType> types) {
        accepted = Set.copyOf(types);
        return this;
    }

    @Override
    public boolean acceptsSchemaEvolutionType(SchemaChangeEventType type) {
        return accepted.contains(type) && getSupportedSchemaEvolutionTypes().contains(type);
    }

    /**
     * Under {@code try_evolve}, refuses a type that Delta cannot change to, so that Flink CDC casts
     * the rows instead. Otherwise the writer decides, which knows the table and can set rows aside.
     */
    @Override
    public void applySchemaChange(SchemaChangeEvent change) {
        if (behavior == SchemaChangeBehavior.TRY_EVOLVE
                && change instanceof AlterColumnTypeEvent alter) {
            alter.getOldTypeMapping().forEach((column, old) -> check(alter, column, old));
        }
    }

    private static void check(AlterColumnTypeEvent alter, String column, DataType old) {
        try {
            SchemaMerger.mirror(
                    alter.tableId().toString(),
                    schemaOf(column, old),
                    schemaOf(column, alter.getTypeMapping().getOrDefault(column, old)),
                    true);
        } catch (DeltaException e) {
            throw new UnsupportedSchemaChangeEventException(alter, e.getMessage(), e);
        }
    }

    /** The location is only for errors about types that {@link CdcType} never gives. */
    private static StructType schemaOf(String column, DataType type) {
        return TypeMapping.toDelta(
                Location.parse("/"),
                new RowType(List.of(new RowType.RowField(column, CdcType.of(type).stored()))));
    }
}
