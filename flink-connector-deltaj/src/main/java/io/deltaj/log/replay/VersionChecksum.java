package io.deltaj.log.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.ActionFields;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.files.Commit;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;
import io.deltaj.storage.Location;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Reads and writes a version's {@code .crc} file, a summary of the table's state at that version.
 */
@Internal
public final class VersionChecksum {
    private static final Logger LOG = LoggerFactory.getLogger(VersionChecksum.class);

    /**
     * The list of transactions is optional. A long one is left out, or commits would get slower as
     * it grows.
     */
    private static final int MAX_TRANSACTIONS = 100;

    private VersionChecksum() {}

    /**
     * Returns the recorded totals. The file is optional, so an unreadable one is ignored. So is one
     * without the commit's {@code txnId}, because it may describe another commit.
     */
    public static Optional<FileTotals> read(TableState state) {
        Location location = locate(state);
        try (InputStream in = state.log().storage().read(location)) {
            JsonFields fields =
                    JsonFields.parse(new String(in.readNBytes(Json.MAX_LINE_LENGTH), UTF_8));
            FileTotals totals =
                    new FileTotals(fields.number("numFiles"), fields.number("tableSizeBytes"));
            String txnId = fields.text("txnId");
            return state.commit()
                    .flatMap(Commit::info)
                    .filter(info -> txnId.equals(info.txnId()))
                    .map(info -> totals);
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException | IllegalArgumentException | DeltaException e) {
            LOG.debug("Ignoring {}", location, e);
            return Optional.empty();
        }
    }

    /**
     * Compares the replayed totals with the recorded ones. This finds damage that still parses,
     * such as a commit truncated between two lines.
     */
    static void verify(TableState state, FileTotals replayed) {
        FileTotals recorded = read(state).orElse(replayed);
        if (!recorded.equals(replayed)) {
            throw TableError.cannot(
                            "read",
                            state.log().root(),
                            "at version %d its log yields %s, but %s records %s. A log file was changed after it was written",
                            state.version(),
                            replayed,
                            locate(state).name(),
                            recorded)
                    .remedy(
                            "Restore it from a backup, or delete that checksum if the change was meant");
        }
    }

    /**
     * Writes the file unless it exists. The totals must be exact, since other engines refuse a
     * table that contradicts its checksum.
     */
    public static void write(TableState state, FileTotals totals) throws IOException {
        Map<String, Object> fields = new LinkedHashMap<>();
        Optional<CommitInfo> info = state.commit().flatMap(Commit::info);
        fields.put("txnId", info.map(CommitInfo::txnId).orElse(null));
        fields.put("tableSizeBytes", totals.bytes());
        fields.put("numFiles", totals.files());
        fields.put("numMetadata", 1);
        fields.put("numProtocol", 1);
        if (state.hasInCommitTimestamps()) {
            fields.put(
                    "inCommitTimestampOpt", info.map(CommitInfo::inCommitTimestamp).orElse(null));
        }
        Collection<SetTransaction> transactions = state.allTransactions().values();
        if (transactions.size() <= MAX_TRANSACTIONS
                && state.property(TableProperty.SET_TRANSACTION_RETENTION).isEmpty()) {
            fields.put("setTransactions", transactions.stream().map(ActionFields::of).toList());
        }
        fields.put(
                "domainMetadata", state.domains().values().stream().map(ActionFields::of).toList());
        fields.put("metadata", ActionFields.of(state.metadata()));
        fields.put("protocol", ActionFields.of(state.protocol()));
        fields.values().removeIf(Objects::isNull);
        try {
            state.log()
                    .storage()
                    .putIfAbsent(locate(state), (Json.write(fields) + '\n').getBytes(UTF_8));
        } catch (FileAlreadyExistsException e) {
            LOG.debug("Another writer has written {}", locate(state), e);
        }
    }

    private static Location locate(TableState state) {
        return LogPaths.checksum(state.log().root(), state.version());
    }
}
