package io.deltaj.storage.s3;

import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.utils.Md5Utils;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/**
 * Adds {@code Content-MD5} to every put and part. A bucket with Object Lock demands a checksum, and
 * this is the one that all compatible stores know.
 */
final class UploadChecksum implements ExecutionInterceptor {
    @Override
    public SdkHttpRequest modifyHttpRequest(
            Context.ModifyHttpRequest context, ExecutionAttributes attributes) {
        SdkHttpRequest request = context.httpRequest();
        if (request.method() != SdkHttpMethod.PUT) {
            return request;
        }
        RequestBody body = context.requestBody().orElseGet(RequestBody::empty);
        try (InputStream content = body.contentStreamProvider().newStream()) {
            return request.toBuilder()
                    .putHeader("Content-MD5", Md5Utils.md5AsBase64(content))
                    .build();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
