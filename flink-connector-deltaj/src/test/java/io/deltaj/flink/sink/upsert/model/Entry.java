package io.deltaj.flink.sink.upsert.model;

/**
 * A row of the model. Its key is a number, whatever columns the {@link Shape} spells it in.
 *
 * @param value differs in every row that is put, so that no row can pass for another
 * @param note in a column that another engine adds, and that the sinks' input lacks
 */
record Entry(int key, String city, int value, String note) {
    @Override
    public String toString() {
        return key + ":" + city + ":" + value + (note == null ? "" : ":" + note);
    }
}
