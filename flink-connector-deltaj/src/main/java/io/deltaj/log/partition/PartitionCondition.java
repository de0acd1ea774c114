package io.deltaj.log.partition;

import io.deltaj.common.Internal;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;

import java.time.ZoneId;
import java.util.function.Predicate;

/** Tests files against a condition on partition columns, evaluated in the session's time zone. */
@Internal
public final class PartitionCondition implements Predicate<FileAction> {
    private final Metadata metadata;

    private final Evaluator condition;

    /** The condition must read only partition columns. */
    public PartitionCondition(Metadata table, Expression condition, ZoneId session) {
        this.metadata = TableZone.seenFrom(session, table);

        this.condition = Evaluator.bindCondition(condition, table.schema(), session);
    }

    @Override
    public boolean test(FileAction file) {
        return condition.test(
                index ->
                        PartitionValues.read(
                                metadata, metadata.schema().get(index), file.partitionValues()));
    }
}
