package io.deltaj.log.action;

import io.deltaj.common.Supported;

import java.util.Map;

/** An action that names a file. */
@Supported
public sealed interface FileAction extends Action permits AddFile, RemoveFile, AddCdcFile {

    /** Returns a percent-encoded URI, absolute or relative to the table. */
    String path();

    /**
     * Returns the partition values as the log stores them, by physical column name. A value may be
     * null.
     */
    Map<String, String> partitionValues();

    /** Returns false if the commit only rearranges rows. */
    boolean dataChange();
}
