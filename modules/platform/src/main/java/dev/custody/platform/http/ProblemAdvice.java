package dev.custody.platform.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import dev.custody.platform.Fields;
import dev.custody.platform.Outages;
import dev.custody.platform.Problem;
import dev.custody.platform.json.JsonFaults;
import dev.custody.storage.InvalidLocationException;
import dev.custody.storage.StorageException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.TypeMismatchException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.validation.BindException;
import org.springframework.validation.FieldError;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.resource.NoResourceFoundException;
import tools.jackson.core.JacksonException;

/** Gives every failure of a request as an RFC 9457 problem with a {@code code}. */
@RestControllerAdvice
public class ProblemAdvice {

    private static final Logger log = LoggerFactory.getLogger(ProblemAdvice.class);
    private static final Set<String> UNSTORABLE_TEXT = Set.of("22021", "22P05");
    private static final String DISK_FULL = "53100";

    @ExceptionHandler(Exception.class)
    ResponseEntity<ProblemDetail> answer(Exception failure) {
        Problem problem = explain(failure);
        ProblemDetail body = ProblemDetail.forStatusAndDetail(problem.status(), problem.detail());
        body.setProperty("code", problem.code());
        ResponseEntity.BodyBuilder answer =
                ResponseEntity.status(problem.status()).contentType(MediaType.APPLICATION_PROBLEM_JSON);
        if (failure instanceof ErrorResponse standard) {
            answer.headers(standard.getHeaders());
        }
        if (problem.isTemporary()) {
            answer.header(HttpHeaders.RETRY_AFTER, "2");
        }
        return answer.body(body);
    }

    /** Turns any failure into a problem. An unexpected failure is logged, and the caller gets only an incident id. */
    public static Problem explain(Exception failure) {
        if (failure instanceof HttpMessageNotReadableException) {
            return failure.getCause() instanceof JacksonException fault
                    ? JsonFaults.explain(fault)
                    : Problem.invalid("This route needs a JSON object as its body.");
        }
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            Problem known = known(cause);
            if (known != null) {
                return known;
            }
        }
        if (Outages.isDatabase(failure)) {
            return Problem.unavailable(
                    "DATABASE_UNAVAILABLE", "The database is not answering. Send the same request again.");
        }
        return ofFramework(failure);
    }

    private static @Nullable Problem known(Throwable cause) {
        if (cause instanceof Problem problem) {
            return problem;
        }
        if (cause instanceof InvalidLocationException || cause instanceof InvalidMediaTypeException) {
            return Problem.invalid(String.valueOf(cause.getMessage()));
        }
        if (cause instanceof StorageException storage) {
            return Problem.unavailable("STORAGE_UNAVAILABLE", storage.getMessage());
        }
        if (cause instanceof SQLException sql && DISK_FULL.equals(sql.getSQLState())) {
            return Problem.unavailable(
                    "DATABASE_UNAVAILABLE",
                    "The database's disk is full. Free some space, and send the same request again.");
        }
        if (cause instanceof SQLException sql && UNSTORABLE_TEXT.contains(String.valueOf(sql.getSQLState()))) {
            return Problem.invalid("The request has a NUL character, which cannot be stored. Remove it.");
        }
        return null;
    }

    private static Problem ofFramework(Exception failure) {
        if (failure instanceof TypeMismatchException mismatch) {
            return misspelled(mismatch.getPropertyName(), mismatch.getValue(), mismatch.getRequiredType());
        }
        if (failure instanceof BindException binding) {
            FieldError field = requireNonNull(binding.getFieldError());
            return misspelled(field.getField(), field.getRejectedValue(), binding.getFieldType(field.getField()));
        }
        if (failure instanceof NoResourceFoundException missing) {
            return unknownRoute(missing);
        }
        if (failure instanceof ErrorResponse standard) {
            HttpStatus status = HttpStatus.valueOf(standard.getStatusCode().value());
            String detail = requireNonNullElse(standard.getBody().getDetail(), status.getReasonPhrase());
            return status == HttpStatus.BAD_REQUEST
                    ? Problem.invalid(detail)
                    : new Problem(status, status.name(), detail);
        }
        UUID incident = UUID.randomUUID();
        log.error("Incident {}", incident, failure);
        return new Problem(
                HttpStatus.INTERNAL_SERVER_ERROR,
                "INTERNAL_ERROR",
                "Custody failed unexpectedly. Its log has the cause, under incident " + incident + ".");
    }

    /** Spring drops a slash at the end from the path that it reports, though that slash is often the fault. */
    private static Problem unknownRoute(NoResourceFoundException missing) {
        String path = RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
                ? current.getRequest().getServletPath()
                : "/" + missing.getResourcePath();
        String hint =
                path.endsWith("/") ? " No route ends in a slash: remove it, or add the name that is missing." : "";
        return Problem.notFound(
                "UNKNOWN_ROUTE",
                "There is no route %s.%s /swagger-ui.html lists the routes.".formatted(Fields.quote(path), hint));
    }

    private static Problem misspelled(@Nullable String parameter, @Nullable Object value, @Nullable Class<?> type) {
        String choices =
                type != null && type.isEnum() ? " Give one of " + Arrays.toString(type.getEnumConstants()) + "." : "";
        return Problem.invalid("%s is not a valid '%s'.%s".formatted(Fields.quote(value), parameter, choices));
    }
}
