/**
 * HDFS, ADLS, GCS and other file systems of the cluster's own Hadoop, committing through Delta's
 * LogStores. Only the provider is loaded while Hadoop is absent.
 */
@NullMarked
package io.deltaj.storage.hadoop;

import org.jspecify.annotations.NullMarked;
