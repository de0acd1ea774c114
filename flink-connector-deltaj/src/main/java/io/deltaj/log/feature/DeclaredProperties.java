package io.deltaj.log.feature;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.expr.Call;
import io.deltaj.log.expr.Cast;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.FieldWalker;

import java.util.Map;

/** Compares the properties that a statement declares with those of a table that exists. */
@Internal
public final class DeclaredProperties {
    private DeclaredProperties() {}

    /**
     * Returns whether a declared property is already in effect. Values are compared parsed, an
     * unset property has its default, and a request for a feature or a protocol version is compared
     * with the protocol.
     *
     * @throws IllegalArgumentException for an unknown key or an invalid value, unless the table
     *     stores that very entry
     */
    public static boolean isInEffect(
            String table, Protocol protocol, Metadata metadata, String typedKey, String value) {
        String key = UserProperties.canonicalKey(typedKey);
        String stored =
                metadata.configuration().getOrDefault(key, metadata.configuration().get(typedKey));
        if (value.equals(stored)) {
            return true;
        }
        Map<String, String> declared = UserProperties.normalize(table, Map.of(typedKey, value));
        if (UserProperties.isProtocolRequest(key)) {
            return protocol.minReaderVersion() >= TableProperty.MIN_READER_VERSION.get(declared)
                    && protocol.minWriterVersion() >= TableProperty.MIN_WRITER_VERSION.get(declared)
                    && UserProperties.requestedFeatures(declared).stream()
                            .allMatch(feature -> feature.isSupportedBy(protocol));
        }
        try {
            if (key.startsWith(TableProperty.CONSTRAINT_PREFIX)) {
                return stored != null
                        && withFoldedNames(Expressions.parse(stored))
                                .equals(withFoldedNames(Expressions.parse(value)));
            } else if (key.equals(TableProperty.STATS_COLUMNS.key())) {
                return stored != null
                        && StatsColumnsProperty.areEquivalent(metadata, stored, value);
            } else if (key.equals(TableProperty.TIME_ZONE.key())) {
                // A table without the property leaves the zone to each session.
                return stored != null
                        && TableProperty.TIME_ZONE
                                .get(metadata)
                                .normalized()
                                .equals(TableProperty.TIME_ZONE.get(declared).normalized());
            }
            return UserProperties.known(key)
                    .filter(property -> property.get(metadata).equals(property.get(declared)))
                    .isPresent();
        } catch (IllegalArgumentException | DeltaException unreadable) {
            return false;
        }
    }

    private static Expression withFoldedNames(Expression expression) {
        if (expression instanceof Column column) {
            return new Column(FieldWalker.foldPath(column.path()));
        } else if (expression instanceof Cast cast) {
            return new Cast(withFoldedNames(cast.input()), cast.type());
        } else if (expression instanceof Call call) {
            return new Call(
                    call.operator(),
                    call.arguments().stream().map(DeclaredProperties::withFoldedNames).toList());
        }
        return expression;
    }
}
