package io.deltaj.flink.sink.upsert.model;

/** One of the table's writers. */
interface Actor {
    /** Takes a random step. */
    void step() throws Exception;

    /** Commits if it can, so that the writer who is about to commit loses the race. */
    void race() throws Exception;
}
