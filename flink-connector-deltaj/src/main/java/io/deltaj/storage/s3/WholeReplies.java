package io.deltaj.storage.s3;

import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/**
 * Retries a request whose XML response is truncated. The JDK's HTTP client ends such a body without
 * an error, and the SDK would read an empty body as an empty listing or a completed upload.
 */
final class WholeReplies implements ExecutionInterceptor {
    @Override
    public Optional<InputStream> modifyHttpResponseContent(
            Context.ModifyHttpResponse context, ExecutionAttributes attributes) {
        // A download resumes by itself, and a HEAD response has a length but no body.
        if (context.request() instanceof GetObjectRequest
                || context.httpRequest().method() == SdkHttpMethod.HEAD) {
            return context.responseBody();
        }
        long stated =
                context.httpResponse()
                        .firstMatchingHeader("Content-Length")
                        .map(Long::parseLong)
                        .orElse(0L);
        try (InputStream reply = context.responseBody().orElseGet(InputStream::nullInputStream)) {
            byte[] body = reply.readAllBytes();
            if (body.length < stated) {
                throw new IOException("%s of %s bytes came".formatted(body.length, stated));
            }
            return Optional.of(new ByteArrayInputStream(body));
        } catch (IOException e) {
            throw RetryableException.create("The reply broke off: " + e.getMessage(), e);
        }
    }
}
