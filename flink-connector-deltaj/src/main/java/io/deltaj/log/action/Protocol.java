package io.deltaj.log.action;

import io.deltaj.common.Supported;

import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a client must understand to read or write the table.
 *
 * @param readerFeatures listed from reader version 3 on, else empty
 * @param writerFeatures listed from writer version 7 on, else empty
 */
@Supported
public record Protocol(
        int minReaderVersion,
        int minWriterVersion,
        Set<String> readerFeatures,
        Set<String> writerFeatures)
        implements Action {
    public static final int READER_FEATURES_VERSION = 3;
    public static final int WRITER_FEATURES_VERSION = 7;

    public Protocol {
        readerFeatures = Collections.unmodifiableSet(new TreeSet<>(readerFeatures));
        writerFeatures = Collections.unmodifiableSet(new TreeSet<>(writerFeatures));
    }

    public static Protocol of(int minReaderVersion, int minWriterVersion) {
        return new Protocol(minReaderVersion, minWriterVersion, Set.of(), Set.of());
    }

    public boolean listsReaderFeatures() {
        return minReaderVersion >= READER_FEATURES_VERSION;
    }

    public boolean listsWriterFeatures() {
        return minWriterVersion >= WRITER_FEATURES_VERSION;
    }
}
