/**
 * S3 and compatible stores through the AWS SDK, with no Hadoop. A commit is a conditional put.
 * Clients own no threads, so there is nothing to close.
 */
@NullMarked
package io.deltaj.storage.s3;

import org.jspecify.annotations.NullMarked;
