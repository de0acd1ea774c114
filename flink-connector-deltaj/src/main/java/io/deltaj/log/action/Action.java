package io.deltaj.log.action;

import io.deltaj.common.Supported;

import java.io.Serializable;

/** One line of a commit. */
@Supported
public sealed interface Action extends Serializable
        permits FileAction, Metadata, Protocol, SetTransaction, CommitInfo, DomainMetadata {}
