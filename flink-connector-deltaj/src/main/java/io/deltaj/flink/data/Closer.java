package io.deltaj.flink.data;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;

/** Closes many things, each of them even if an earlier one fails. */
@Internal
public final class Closer {
    private Closer() {}

    /** Throws the first failure, with the others suppressed. */
    public static void closeAll(Iterable<? extends Closeable> resources) throws IOException {
        Exception failure = null;
        for (Closeable resource : resources) {
            try {
                resource.close();
            } catch (IOException | RuntimeException e) {
                if (failure == null) {
                    failure = e;
                } else {
                    failure.addSuppressed(e);
                }
            }
        }
        if (failure instanceof IOException checked) {
            throw checked;
        } else if (failure != null) {
            throw (RuntimeException) failure;
        }
    }
}
