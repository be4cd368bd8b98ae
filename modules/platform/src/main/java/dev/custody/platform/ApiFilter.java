package dev.custody.platform;

import com.google.common.util.concurrent.Uninterruptibles;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.servlet.HandlerExceptionResolver;

/** The way into the API after authentication: names the caller, bounds the body, and turns what later filters throw into problems. */
@Component
@Order(0)
class ApiFilter extends OncePerRequestFilter {

    private static final int MAX_BODY_BYTES = 32 << 20;

    /** Parsing takes several times a body's size, so the bodies in flight together get an eighth of the heap. */
    private final Semaphore budget = new Semaphore((int) Math.min(
            Integer.MAX_VALUE,
            Math.max(2L * MAX_BODY_BYTES, Runtime.getRuntime().maxMemory() / 8)));

    private final HandlerExceptionResolver problems;

    ApiFilter(@Qualifier("handlerExceptionResolver") HandlerExceptionResolver problems) {
        this.problems = problems;
    }

    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        String path = request.getServletPath();
        return !path.startsWith("/api/") && !path.startsWith("/flink/");
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        try (Caller.Scope ignored = Caller.actAs(request.getRemoteUser())) {
            int reserved = reserve(request);
            try {
                chain.doFilter(new BufferedRequest(request, read(request)), response);
            } finally {
                budget.release(reserved);
            }
        } catch (RuntimeException e) {
            if (problems.resolveException(request, response, null, e) == null) {
                throw e;
            }
        }
    }

    private int reserve(HttpServletRequest request) {
        long declared = request.getContentLengthLong();
        if (declared > MAX_BODY_BYTES) {
            throw tooLarge();
        }
        boolean chunked = request.getHeader(HttpHeaders.TRANSFER_ENCODING) != null;
        int bytes = chunked ? MAX_BODY_BYTES : (int) Math.max(0, declared);
        if (!Uninterruptibles.tryAcquireUninterruptibly(budget, bytes, Duration.ofSeconds(10))) {
            throw Problem.unavailable("BUSY", "Too many large requests are in flight. Send this one again shortly.");
        }
        return bytes;
    }

    private static byte[] read(HttpServletRequest request) throws IOException {
        byte[] body = request.getInputStream().readNBytes(MAX_BODY_BYTES + 1);
        if (body.length > MAX_BODY_BYTES) {
            throw tooLarge();
        }
        return body;
    }

    private static Problem tooLarge() {
        return Problem.tooLarge("The body is larger than 32 MiB. Send fewer acks at a time, or use reuseAllExcept.");
    }
}
