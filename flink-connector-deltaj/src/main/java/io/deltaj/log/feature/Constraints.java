package io.deltaj.log.feature;

import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Cast;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.feature.Rule.Origin;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.NotNullRules;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * A table's invariants, CHECK constraints, generated columns and defaults. Writers check NOT NULL
 * and length limits themselves. Columns are identified by their position in the table's schema.
 */
@Internal
public final class Constraints {

    private final Location table;
    private final StructType schema;
    private final ZoneId zone;
    private final List<Rule> checks = new ArrayList<>();
    private final Map<Integer, Rule> generators = new HashMap<>();

    private Constraints(Location table, Metadata metadata) {
        this.table = table;
        this.schema = metadata.schema();
        this.zone = TableProperty.TIME_ZONE.get(table.toString(), metadata.configuration());
        FieldWalker.forEach(schema, this::addFieldRules);
        addNestedNotNulls();
        new TreeMap<>(metadata.configuration()).forEach(this::addCheckConstraint);
    }

    /** Binds a table's rules. Throws, naming the rule, if deltaj cannot evaluate one. */
    public static Constraints of(Location table, Metadata metadata) {
        return new Constraints(table, metadata);
    }

    /**
     * Refuses to write from a session outside UTC if a rule depends on the time zone and the table
     * does not set one. Spark evaluates the rule in its own session's zone, so either guess could
     * put a row in a partition where Spark does not look for it.
     *
     * @param supplied the columns that the input has, whose defaults are therefore not evaluated
     */
    public static void checkTimeZone(
            Location table, Metadata metadata, ZoneId session, Collection<String> supplied) {
        if (session.normalized().equals(ZoneOffset.UTC)
                || metadata.configuration().containsKey(TableProperty.TIME_ZONE.key())) {
            return;
        }
        for (Rule rule : of(table, metadata).rulesInUse(supplied)) {
            if (Evaluator.dependsOnZone(rule.expression(), metadata.schema())) {
                throw TableError.of(
                                table,
                                "has %s, whose result depends on the time zone, and this job runs in %s",
                                rule.origin().description(),
                                session)
                        .remedy(
                                "Say in which zone the table's Spark sessions run: ALTER TABLE ... SET ('%s' = '%s'), or 'UTC'",
                                TableProperty.TIME_ZONE, session);
            }
        }
    }

    private List<Rule> rulesInUse(Collection<String> supplied) {
        Set<String> given = supplied.stream().map(FieldWalker::fold).collect(Collectors.toSet());
        List<Rule> rules = new ArrayList<>(checks);
        rules.addAll(generators.values());
        for (int i = 0; i < schema.size(); i++) {
            if (!given.contains(FieldWalker.fold(schema.get(i).name()))) {
                defaultValue(i).ifPresent(rules::add);
            }
        }
        return rules;
    }

    /**
     * Returns the conditions to {@link Rule#enforce} on every row, after defaults and generated
     * values are filled in.
     */
    public List<Rule> checks() {
        return List.copyOf(checks);
    }

    /** Returns the rule that computes a generated column. It reads no other generated column. */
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
                                        rule.origin(),
                                        () -> Expressions.nullSafeEqual(given, rule.expression())));
    }

    /**
     * Returns a column's default. It is bound only here, so an unsupported default fails only the
     * writes that need it.
     */
    public Optional<Rule> defaultValue(int column) {
        StructField field = schema.get(column);
        return field.metadata().get(FieldKeys.CURRENT_DEFAULT) instanceof String text
                ? Optional.of(value("the default", field, text))
                : Optional.empty();
    }

    private void addCheckConstraint(String key, String text) {
        if (key.toLowerCase(Locale.ROOT).startsWith(TableProperty.CONSTRAINT_PREFIX)) {
            String name = key.substring(TableProperty.CONSTRAINT_PREFIX.length());
            String description = "the CHECK constraint `%s` (%s)".formatted(name, text);
            checks.add(
                    condition(
                            new Origin(description, Reason.CONSTRAINT, null),
                            () -> Expressions.parse(text, schema)));
        }
    }

    /**
     * Forbids null in a nullable struct that has a NOT NULL field, because Spark would refuse to
     * rewrite a file with such a row. One check serves all fields of a struct, because each check
     * converts the whole column.
     */
    private void addNestedNotNulls() {
        Set<List<String>> checked = new HashSet<>();
        for (List<String> field : NotNullRules.inNullableStructs(schema)) {
            List<String> struct = field.subList(0, field.size() - 1);
            if (checked.add(struct)) {
                String description =
                        "the NOT NULL of %s, which in Delta forbids a null %s too (to allow it, run ALTER TABLE ... %s)"
                                .formatted(
                                        FieldWalker.display(field),
                                        FieldWalker.display(struct),
                                        modifyClause(field.get(0)));
                Origin origin = new Origin(description, Reason.NOT_NULL, String.join(".", field));
                checks.add(condition(origin, () -> Expressions.isNotNull(new Column(struct))));
            }
        }
    }

    /**
     * Includes a position, because Flink already shows the field as nullable and would otherwise
     * see no change.
     */
    private String modifyClause(String column) {
        int index = schema.indexOf(column);
        return "MODIFY %s <its type without NOT NULL> %s"
                .formatted(
                        FieldWalker.display(List.of(column)),
                        index == 0
                                ? "FIRST"
                                : "AFTER "
                                        + FieldWalker.display(
                                                List.of(schema.get(index - 1).name())));
    }

    private void addFieldRules(List<String> path, StructField field) {
        Map<String, Object> metadata = field.metadata();

        if (metadata.get(FieldKeys.INVARIANTS) instanceof String json) {
            String sql = invariant(json);
            String description =
                    "the invariant of column %s (%s)".formatted(FieldWalker.display(path), sql);
            Origin origin = new Origin(description, Reason.CONSTRAINT, String.join(".", path));
            checks.add(condition(origin, () -> Expressions.parse(sql, schema)));
        }
        if (metadata.get(FieldKeys.GENERATION_EXPRESSION) instanceof String text) {
            addGenerator(path, field, text);
        }
    }

    private void addGenerator(List<String> path, StructField field, String text) {
        Rule rule = value("the generation expression", field, text);
        if (path.size() > 1 || hasKey(rule, FieldKeys.GENERATION_EXPRESSION)) {
            throw refusal(
                    rule.origin(),
                    new IllegalArgumentException(
                            "A generated column cannot be nested or read a generated column."));
        }
        generators.put(schema.indexOf(field.name()), rule);
    }

    /**
     * Extracts an invariant's SQL from its JSON. Other text is returned unchanged, and the SQL
     * parser refuses it.
     */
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

    private Rule condition(Origin origin, Supplier<Expression> source) {
        return rule(origin, source, true);
    }

    private Rule value(String kind, StructField field, String text) {
        String description =
                "%s of column %s (%s)".formatted(kind, SqlText.name(field.name()), text);
        return rule(
                new Origin(description, Reason.GENERATED_COLUMN, field.name()),
                () -> new Cast(Expressions.parse(text, schema), field.type()),
                false);
    }

    private Rule rule(Origin origin, Supplier<Expression> source, boolean isCondition) {
        try {
            Expression expression = source.get();
            Evaluator evaluator =
                    isCondition
                            ? Evaluator.bindCondition(expression, schema, zone)
                            : Evaluator.bind(expression, schema, zone);
            Rule rule = new Rule(table, schema, origin, expression, evaluator);
            if (hasKey(rule, FieldKeys.COLLATIONS)) {
                throw new IllegalArgumentException("Columns with a collation are not supported.");
            }
            return rule;
        } catch (IllegalArgumentException e) {
            throw refusal(origin, e);
        }
    }

    private boolean hasKey(Rule rule, String key) {
        return rule.columns().stream()
                .flatMap(column -> schema.find(column.path()).stream())
                .anyMatch(field -> field.metadata().containsKey(key));
    }

    private DeltaException refusal(Origin origin, IllegalArgumentException cause) {
        return TableError.of(
                        table,
                        "has %s, which deltaj cannot evaluate. %s",
                        origin.description(),
                        cause.getMessage())
                .remedy("Change or drop it, or write to this table with Spark");
    }
}
