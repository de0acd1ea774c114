package io.deltaj.log;

import io.deltaj.common.TableError;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.FileKey;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.action.SetTransaction;

import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A commit's actions, indexed by kind and key. It refuses two actions for the same file,
 * application or domain, since the protocol defines no order within a commit.
 */
final class PendingActions {
    final Map<String, AddFile> adds = new LinkedHashMap<>();
    final Map<String, RemoveFile> removes = new LinkedHashMap<>();
    final Map<String, AddCdcFile> changeFiles = new LinkedHashMap<>();
    final Map<String, SetTransaction> transactions = new LinkedHashMap<>();
    final Map<String, DomainMetadata> domains = new LinkedHashMap<>();
    @Nullable Metadata metadata;
    @Nullable Protocol protocol;
    boolean mayAddRows = true;

    private final String table;

    private PendingActions(String table) {
        this.table = table;
    }

    static PendingActions of(String table, Iterable<? extends Action> actions, boolean restores) {
        PendingActions pending = new PendingActions(table);
        actions.forEach(pending::add);
        pending.checkAddsAgainstRemoves();
        for (String domain : pending.domains.keySet()) {
            if (domain.startsWith("delta.") && !(restores && domain.equals(Clustering.DOMAIN))) {
                throw pending.invalid("the domain " + domain + " belongs to the protocol");
            }
        }
        return pending;
    }

    void replaceAddsAndRemoves(List<FileAction> files) {
        adds.clear();
        removes.clear();
        files.forEach(this::add);
        checkAddsAgainstRemoves();
    }

    private void checkAddsAgainstRemoves() {
        removes.forEach(
                (path, remove) -> {
                    AddFile add = adds.get(path);
                    if (add != null && add.key().equals(remove.key())) {
                        throw invalid("it both adds and removes " + path);
                    }
                });
    }

    /** Returns an action's path in the decoded form that is used to compare paths. */
    static String pathOf(FileAction file) {
        return FileKey.of(file.path(), null).path();
    }

    boolean touches(String path) {
        return adds.containsKey(path) || removes.containsKey(path);
    }

    /** Returns whether the commit only moves rows between files, which commutes with any append. */
    boolean onlyRearranges() {
        return metadata == null
                && !(adds.isEmpty() && removes.isEmpty())
                && adds.values().stream().noneMatch(AddFile::dataChange)
                && removes.values().stream().noneMatch(RemoveFile::dataChange);
    }

    private void add(Action action) {
        if (action instanceof AddFile file) {
            put(adds, pathOf(file), file, "adds the file");
        } else if (action instanceof RemoveFile file) {
            put(removes, pathOf(file), file, "removes the file");
        } else if (action instanceof AddCdcFile file) {
            put(changeFiles, pathOf(file), file, "adds the change file");
        } else if (action instanceof SetTransaction transaction) {
            put(transactions, transaction.appId(), transaction, "sets the application");
        } else if (action instanceof DomainMetadata domain) {
            put(domains, domain.domain(), domain, "sets the domain");
        } else if (action instanceof Metadata given && metadata == null) {
            metadata = given;
        } else if (action instanceof Protocol given && protocol == null) {
            protocol = given;
        } else {
            throw invalid("it has one %s too many".formatted(action.getClass().getSimpleName()));
        }
    }

    private <T> void put(Map<String, T> kind, String key, T action, String verb) {
        if (key.isEmpty()) {
            throw invalid("it " + verb + " with an empty name");
        }
        if (kind.put(key, action) != null) {
            throw invalid("it " + verb + " " + key + " twice");
        }
    }

    private IllegalArgumentException invalid(String cause) {
        return TableError.in(table, "the commit is not valid: %s", cause)
                .as(IllegalArgumentException::new)
                .remedy("Leave that action out");
    }
}
