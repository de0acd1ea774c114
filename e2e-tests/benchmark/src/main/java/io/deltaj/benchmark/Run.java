package io.deltaj.benchmark;

/** What one statement took, and the checksum of the rows that reached the checksum table. */
public record Run(double wallSeconds, double cpuSeconds, String checksum) {}
