package org.apache.flink.table.future;

/** Stands for a method of a later Flink, such as a REPLACE TABLE AS that has moved. */
public final class UnknownStatement {
    private UnknownStatement() {}

    public static void run(Runnable step) {
        step.run();
    }
}
