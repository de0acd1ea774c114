package io.deltaj.log.constraint;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Cast;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.Fields;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * A table's invariants, CHECK constraints, generated columns and defaults. NOT NULL and length
 * limits are not among them. Columns are given by their position in the table's schema.
 */
@Internal
public final class Constraints {
    /** Stands in for Spark's session time zone. It is a property so that all jobs agree. */
    public static final String TIME_ZONE_PROPERTY = "deltaj.expression-time-zone";

    private final Location table;
    private final StructType schema;
    private final ZoneId zone;
    private final List<Rule> checks = new ArrayList<>();
    private final Map<Integer, Rule> generators = new HashMap<>();

    private Constraints(Location table, Metadata metadata) {
        this.table = table;
        this.schema = metadata.schema();
        this.zone = zone(metadata.configuration().getOrDefault(TIME_ZONE_PROPERTY, "UTC"));
        Fields.forEach(schema, this::addFieldRules);
        new TreeMap<>(metadata.configuration()).forEach(this::addCheckConstraint);
    }

    /** Refuses, by name, each rule that cannot be evaluated. */
    public static Constraints of(Location table, Metadata metadata) {
        return new Constraints(table, metadata);
    }

    /** Returns the conditions to {@link Rule#enforce} on every row, once it is complete. */
    public List<Rule> checks() {
        return List.copyOf(checks);
    }

    /** Returns how to compute a generated column, which reads no other generated column. */
    public Optional<Rule> generator(int column) {
        return Optional.ofNullable(generators.get(column));
    }

    /** Returns the condition to enforce when the input supplies a generated column itself. */
    public Optional<Rule> generatedCheck(int column) {
        Expression given = Expressions.column(schema.get(column).name());
        return generator(column)
                .map(
                        rule ->
                                condition(
                                        rule.description(),
                                        () -> Expressions.nullSafeEqual(given, rule.expression())));
    }

    /** Returns a column's default. One that cannot be evaluated is refused only here. */
    public Optional<Rule> defaultValue(int column) {
        StructField field = schema.get(column);
        return field.metadata().get(FieldKeys.CURRENT_DEFAULT) instanceof String text
                ? Optional.of(value("the default", field, text))
                : Optional.empty();
    }

    private void addCheckConstraint(String key, String text) {
        if (key.toLowerCase(Locale.ROOT).startsWith(TableProperty.CONSTRAINT_PREFIX)) {
            String name = key.substring(TableProperty.CONSTRAINT_PREFIX.length());
            checks.add(
                    condition(
                            "the CHECK constraint `%s` (%s)".formatted(name, text),
                            () -> Expressions.parse(text)));
        }
    }

    private void addFieldRules(List<String> path, StructField field) {
        Map<String, Object> metadata = field.metadata();
        String name = Fields.display(path);
        if (metadata.get(FieldKeys.INVARIANTS) instanceof String json) {
            checks.add(
                    condition(
                            "the invariant of column %s (%s)".formatted(name, invariant(json)),
                            () -> Expressions.parse(invariant(json))));
        }
        if (metadata.get(FieldKeys.GENERATION_EXPRESSION) instanceof String text) {
            addGenerator(path, field, text);
        }
    }

    private void addGenerator(List<String> path, StructField field, String text) {
        Rule rule = value("the generation expression", field, text);
        if (path.size() > 1 || hasKey(rule, FieldKeys.GENERATION_EXPRESSION)) {
            throw refusal(
                    rule.description(),
                    new IllegalArgumentException(
                            "A generated column cannot be nested or read a generated column."));
        }
        generators.put(schema.indexOf(field.name()), rule);
    }

    /** Text that is not the expected JSON is handed on, to be refused as an expression. */
    private static String invariant(String json) {
        try {
            return Json.parseObject(json).get("expression") instanceof Map<?, ?> outer
                            && outer.get("expression") instanceof String text
                    ? text
                    : json;
        } catch (IllegalArgumentException malformed) {
            return json;
        }
    }

    private Rule condition(String description, Supplier<Expression> source) {
        return rule(description, source, true);
    }

    private Rule value(String kind, StructField field, String text) {
        return rule(
                "%s of column %s (%s)".formatted(kind, SqlText.name(field.name()), text),
                () -> new Cast(Expressions.parse(text), field.type()),
                false);
    }

    private Rule rule(String description, Supplier<Expression> source, boolean isCondition) {
        try {
            Expression expression = source.get();
            Evaluator evaluator =
                    isCondition
                            ? Evaluator.bindCondition(expression, schema, zone)
                            : Evaluator.bind(expression, schema, zone);
            Rule rule = new Rule(table, schema, description, expression, evaluator);
            if (hasKey(rule, FieldKeys.COLLATIONS)) {
                throw new IllegalArgumentException("Columns with a collation are not supported.");
            }
            return rule;
        } catch (IllegalArgumentException e) {
            throw refusal(description, e);
        }
    }

    private boolean hasKey(Rule rule, String key) {
        return rule.columns().stream()
                .flatMap(column -> schema.find(column.path()).stream())
                .anyMatch(field -> field.metadata().containsKey(key));
    }

    private DeltaException refusal(String description, IllegalArgumentException cause) {
        return new DeltaException(
                "Table %s has %s, which deltaj cannot evaluate. %s Change or drop it, or write to this table with Spark."
                        .formatted(table, description, cause.getMessage()),
                cause);
    }

    private ZoneId zone(String id) {
        try {
            return ZoneId.of(id);
        } catch (DateTimeException e) {
            throw new DeltaException(
                    "Table %s has '%s' = '%s'. Set it to a time zone such as 'Europe/Oslo'."
                            .formatted(table, TIME_ZONE_PROPERTY, id),
                    e);
        }
    }
}
