package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;
import io.deltaj.parquet.ByteSink;

import shaded.parquet.org.apache.thrift.TBase;
import shaded.parquet.org.apache.thrift.TConfiguration;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

import java.io.ByteArrayInputStream;
import java.io.IOException;

/**
 * Parses and writes parquet-java's metadata classes. No parsed string or list is longer than the
 * input.
 */
@Internal
public final class Thrift {

    private Thrift() {}

    /** Fills {@code target} from the start of a range, and returns the bytes consumed. */
    public static int parse(TBase<?, ?> target, byte[] bytes, int offset, int length) {
        ByteArrayInputStream in = new ByteArrayInputStream(bytes, offset, length);
        try {
            TConfiguration limits = new TConfiguration();
            limits.setMaxMessageSize(Integer.MAX_VALUE);
            target.read(new TCompactProtocol(new TIOStreamTransport(limits, in), length, length));
        } catch (TException | RuntimeException | StackOverflowError e) {
            // Thrift skips unknown fields recursively, as deep as the bytes claim to nest.
            throw UnreadableFile.corrupt(
                    "a " + target.getClass().getSimpleName() + " is garbled", e);
        }
        return length - in.available();
    }

    public static byte[] serialize(TBase<?, ?> source) throws IOException {
        ByteSink out = new ByteSink();
        try {
            source.write(new TCompactProtocol(new TIOStreamTransport(out)));
        } catch (TException e) {
            throw new IOException("Cannot serialize a " + source.getClass().getSimpleName(), e);
        }
        return out.toByteArray();
    }
}
