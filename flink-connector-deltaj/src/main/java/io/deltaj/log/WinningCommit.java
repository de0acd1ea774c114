package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.action.SetTransaction;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The parts of another writer's commit that can conflict with a transaction. */
final class WinningCommit {
    final List<AddFile> added = new ArrayList<>();
    final Set<String> removedPaths = new LinkedHashSet<>();
    final Set<String> applications = new HashSet<>();
    final Map<String, DomainMetadata> domains = new HashMap<>();
    @Nullable Metadata metadata;
    @Nullable Protocol protocol;
    boolean blindAppend;

    WinningCommit(VersionLog commit) {
        try (CloseableIterator<Action> actions = commit.actions()) {
            actions.forEachRemaining(this::add);
        }
    }

    private void add(Action action) {
        if (action instanceof AddFile file) {
            added.add(file);
        } else if (action instanceof RemoveFile file) {
            removedPaths.add(PendingActions.pathOf(file));
        } else if (action instanceof SetTransaction transaction) {
            applications.add(transaction.appId());
        } else if (action instanceof DomainMetadata domain) {
            domains.put(domain.domain(), domain);
        } else if (action instanceof Metadata changed) {
            metadata = changed;
        } else if (action instanceof Protocol changed) {
            protocol = changed;
        } else if (action instanceof CommitInfo info) {
            blindAppend = Boolean.TRUE.equals(info.isBlindAppend());
        }
    }
}
