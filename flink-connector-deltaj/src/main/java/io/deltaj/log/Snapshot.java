package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.schema.StructType;

import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** A table at one version. Without a table the version is -1, and metadata and protocol throw. */
@Supported
@SuppressWarnings("DoNotCallSuggester")
public final class Snapshot {
    private Snapshot() {}

    public long getVersion() {
        throw new UnsupportedOperationException("PENDING");
    }

    public boolean exists() {
        return getVersion() >= 0;
    }

    /** Returns this snapshot, or throws a DeltaException that says there is no table. */
    @Internal
    public Snapshot requireTable() {
        throw new UnsupportedOperationException("PENDING");
    }

    public long getTimestamp() {
        throw new UnsupportedOperationException("PENDING");
    }

    public Metadata getMetadata() {
        throw new UnsupportedOperationException("PENDING");
    }

    public Protocol getProtocol() {
        throw new UnsupportedOperationException("PENDING");
    }

    public StructType getSchema() {
        return getMetadata().schema();
    }

    public CloseableIterator<AddFile> scan() {
        throw new UnsupportedOperationException("PENDING");
    }

    public List<AddFile> getAllFiles() {
        return scan().toList();
    }

    /** Streams every tombstone that the log still holds, expired or not. */
    public CloseableIterator<RemoveFile> tombstones() {
        throw new UnsupportedOperationException("PENDING");
    }

    public OptionalLong txnVersion(String appId) {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns the unexpired transactions by application id. */
    public Map<String, SetTransaction> transactions() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns the live domains by name. */
    public Map<String, DomainMetadata> domainMetadata() {
        throw new UnsupportedOperationException("PENDING");
    }
}
