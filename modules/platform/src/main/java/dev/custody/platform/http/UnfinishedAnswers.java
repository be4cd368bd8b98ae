package dev.custody.platform.http;

import com.google.common.base.Throwables;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;
import org.springframework.web.context.request.async.AsyncRequestNotUsableException;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** Ends the requests, of the API and the console alike, whose failure can no longer be answered with a problem. */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE)
class UnfinishedAnswers implements HandlerExceptionResolver {

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        if (callerHungUp(failure)) {
            return new ModelAndView();
        }
        if (response.isCommitted()) {
            // Tomcat logs this and breaks the connection off. Were it handled, half a download would look whole.
            throw new IllegalStateException("An answer failed after it had begun.", failure);
        }
        return null;
    }

    /** Goes by type, since "Broken pipe" can also come from the database or a store. */
    private static boolean callerHungUp(Exception failure) {
        return Throwables.getCausalChain(failure).stream().anyMatch(AsyncRequestNotUsableException.class::isInstance);
    }
}
