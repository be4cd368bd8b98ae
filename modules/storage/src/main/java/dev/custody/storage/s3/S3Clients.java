package dev.custody.storage.s3;

import dev.custody.storage.InvalidRootException;
import dev.custody.storage.StorageException;
import dev.custody.storage.StorageException.Kind;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsRegionProvider;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.retries.api.RetryStrategy;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** The SDK clients of one root. Each is made on first use, since that is slow and may ask the network for a region. */
final class S3Clients implements AutoCloseable {

    static final Duration CALL_TIMEOUT = Duration.ofMinutes(2);

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(30);

    static {
        // The JDK keeps only five idle connections to a host, and this property is the one way to change that.
        System.getProperties().putIfAbsent("http.maxConnections", "64");
    }

    private final S3Settings settings;
    private @Nullable S3Client retrying;
    private @Nullable S3Client singleAttempt;
    private boolean closed;

    S3Clients(S3Settings settings) {
        this.settings = settings;
    }

    synchronized S3Client retrying() {
        if (retrying == null) {
            retrying = build(AwsRetryStrategy.standardRetryStrategy());
        }
        return retrying;
    }

    /** For deleting, where the caller retries and must see throttling at once. */
    synchronized S3Client singleAttempt() {
        if (singleAttempt == null) {
            singleAttempt = build(AwsRetryStrategy.doNotRetry());
        }
        return singleAttempt;
    }

    private S3Client build(RetryStrategy retries) {
        if (closed) {
            throw new StorageException(Kind.FAILED, "The root " + settings.root() + " is closed.", null);
        }
        S3ClientBuilder builder = S3Client.builder()
                .region(region(settings, new DefaultAwsRegionProviderChain()))
                .forcePathStyle(settings.pathStyle())
                .httpClientBuilder(UrlConnectionHttpClient.builder()
                        .connectionTimeout(CONNECT_TIMEOUT)
                        .socketTimeout(READ_TIMEOUT))
                // Many S3-compatible stores know neither the newer checksums nor chunked signing.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                // After "Expect: 100-continue", the JDK's client drops the body of an error, and with it the cause.
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false).expectContinueEnabled(false))
                .overrideConfiguration(client -> client.retryStrategy(retries)
                        .apiCallTimeout(CALL_TIMEOUT)
                        .addExecutionInterceptor(new S3ContentMd5()));
        if (settings.endpoint() != null) {
            builder.endpointOverride(settings.endpoint());
        }
        if (settings.accessKey() != null) {
            builder.credentialsProvider(StaticCredentialsProvider.create(
                    AwsBasicCredentials.create(settings.accessKey(), settings.secretKey())));
        }
        return builder.build();
    }

    static Region region(S3Settings settings, AwsRegionProvider environment) {
        try {
            return settings.region() == null ? environment.getRegion() : Region.of(settings.region());
        } catch (SdkClientException e) {
            throw new StorageException(
                    Kind.FAILED,
                    "The root %s has no region. Set %s or AWS_REGION."
                            .formatted(settings.root(), InvalidRootException.setting(settings.root(), "region")),
                    e);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (retrying != null) {
            retrying.close();
            retrying = null;
        }
        if (singleAttempt != null) {
            singleAttempt.close();
            singleAttempt = null;
        }
    }
}
