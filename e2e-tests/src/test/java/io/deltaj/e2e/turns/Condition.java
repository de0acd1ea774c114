package io.deltaj.e2e.turns;

import io.deltaj.e2e.turns.Model.Column;

import java.util.List;

/** A WHERE clause on one column, which the model can evaluate too. */
record Condition(Column column, String operator, Object value) {
    /** Often picks the id, since only that tells apart the rows of one file. */
    static Condition random(Dice dice, Model model) {
        String operator = dice.pick(List.of("=", "=", "<", ">=", "<>"));
        if (!model.rows.isEmpty() && dice.oneIn(3)) {
            return new Condition(model.id(), operator, dice.pick(model.rows).get(0));
        }
        Column column = dice.pick(model.otherColumns());
        Object value = dice.value(column);
        return value == null || column.type().isNested() || isNan(value)
                ? new Condition(column, dice.oneIn(2) ? "IS NULL" : "IS NOT NULL", null)
                : new Condition(column, operator, value);
    }

    String sql(Player engine) {
        return Player.quote(column.name())
                + ' '
                + operator
                + (value == null ? "" : ' ' + engine.literal(column.type(), value));
    }

    boolean matches(Player engine, Model model, List<Object> row) {
        Object actual = model.valueOf(row, column);
        if (value == null) {
            return (actual == null) == operator.equals("IS NULL");
        } else if (actual == null) {
            return false;
        }
        int order = ColumnType.compare(actual, value);
        return switch (operator) {
            case "=" -> order == 0;
            case "<>" -> order != 0;
            case "<" -> order < 0;
            default -> order >= 0 && (!isNan(actual) || engine.isNanGreatest());
        };
    }

    private static boolean isNan(Object value) {
        return value instanceof Number number && Double.isNaN(number.doubleValue());
    }
}
