package io.deltaj.flink.maintenance.report;

/** A count of files and their bytes. */
final class Tally {
    long files;
    long bytes;

    void add(long moreFiles, long moreBytes) {
        files += moreFiles;
        bytes += moreBytes;
    }
}
