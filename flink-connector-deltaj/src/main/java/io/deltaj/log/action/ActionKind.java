package io.deltaj.log.action;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.util.Set;

/** The kinds of action, each with its field name in commits and checkpoints. */
@Internal
public enum ActionKind {
    ADD("add"),
    REMOVE("remove"),
    CDC("cdc"),
    METADATA("metaData"),
    PROTOCOL("protocol"),
    TRANSACTION("txn"),
    DOMAIN("domainMetadata"),
    COMMIT_INFO("commitInfo");

    /** What a snapshot holds besides its files. */
    public static final Set<ActionKind> TABLE_STATE =
            Set.of(METADATA, PROTOCOL, TRANSACTION, DOMAIN);

    /** The kinds of {@link FileAction}. */
    public static final Set<ActionKind> FILES = Set.of(ADD, REMOVE, CDC);

    /** The kinds that decide which files a snapshot has. */
    public static final Set<ActionKind> ADDS_AND_REMOVES = Set.of(ADD, REMOVE);

    private static final ActionKind[] ALL = values();

    private final String field;

    ActionKind(String field) {
        this.field = field;
    }

    public String field() {
        return field;
    }

    static @Nullable ActionKind named(String field) {
        for (ActionKind kind : ALL) {
            if (kind.field.equals(field)) {
                return kind;
            }
        }
        return null;
    }

    public static ActionKind of(Action action) {
        if (action instanceof FileAction) {
            return action instanceof AddFile ? ADD : action instanceof RemoveFile ? REMOVE : CDC;
        } else if (action instanceof Metadata) {
            return METADATA;
        } else if (action instanceof Protocol) {
            return PROTOCOL;
        } else if (action instanceof SetTransaction) {
            return TRANSACTION;
        }
        return action instanceof DomainMetadata ? DOMAIN : COMMIT_INFO;
    }
}
