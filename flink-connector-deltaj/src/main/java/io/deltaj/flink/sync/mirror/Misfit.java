package io.deltaj.flink.sync.mirror;

/** A value that its column's type cannot hold exactly. */
final class Misfit extends Exception {
    private static final long serialVersionUID = 1L;

    private final int column;

    Misfit() {
        this(-1);
    }

    /** Takes the position of the column among the table's input. */
    Misfit(int column) {
        super(null, null, false, false);
        this.column = column;
    }

    int column() {
        return column;
    }
}
