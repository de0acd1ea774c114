package io.deltaj.e2e.cdc;

import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.sink.MetadataApplier;

import java.io.Serializable;

/** Runs a test's code when all writers have flushed for a schema change, and none has it yet. */
record BeforeChange(MetadataApplier applier, Action action) implements MetadataApplier {
    interface Action extends Serializable {
        void run(SchemaChangeEvent change);
    }

    @Override
    public void applySchemaChange(SchemaChangeEvent change) {
        applier.applySchemaChange(change);
        action.run(change);
    }

    @Override
    public boolean acceptsSchemaEvolutionType(SchemaChangeEventType type) {
        return applier.acceptsSchemaEvolutionType(type);
    }
}
