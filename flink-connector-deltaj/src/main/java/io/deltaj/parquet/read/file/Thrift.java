package io.deltaj.parquet.read.file;

import shaded.parquet.org.apache.thrift.TBase;
import shaded.parquet.org.apache.thrift.TConfiguration;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

import java.io.ByteArrayInputStream;

/** Parses parquet-java's metadata classes, with no string or list longer than the input. */
final class Thrift {

    private Thrift() {}

    /** Fills {@code target} from the start of a range, and returns the bytes consumed. */
    static int parse(TBase<?, ?> target, byte[] bytes, int offset, int length) {
        ByteArrayInputStream in = new ByteArrayInputStream(bytes, offset, length);
        try {
            TConfiguration limits = new TConfiguration();
            limits.setMaxMessageSize(Integer.MAX_VALUE);
            target.read(new TCompactProtocol(new TIOStreamTransport(limits, in), length, length));
        } catch (TException | RuntimeException | StackOverflowError e) {
            // Thrift skips unknown fields recursively, as deep as the bytes claim to nest.
            throw Unreadable.corrupt("a " + target.getClass().getSimpleName() + " is garbled", e);
        }
        return length - in.available();
    }
}
