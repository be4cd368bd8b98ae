package dev.custody.ui;

import dev.custody.platform.Problem;
import dev.custody.platform.http.ProblemAdvice;
import dev.custody.ui.shared.Visit;
import dev.custody.ui.shared.Wording;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.View;

/** Tells a person what the API would have told a script: as a page, or as text for htmx to put beside a form. */
@ControllerAdvice(basePackageClasses = ConsoleErrors.class)
@Order(Ordered.HIGHEST_PRECEDENCE)
class ConsoleErrors {

    @ExceptionHandler(Exception.class)
    ModelAndView show(Exception failure, HttpServletRequest request) {
        Problem problem = ProblemAdvice.explain(failure);
        ModelAndView answer = Visit.isHtmx(request)
                ? new ModelAndView(text(problem))
                : new ModelAndView("console/refusal", "problem", problem).addObject("visit", new Visit(request));
        answer.setStatus(problem.status());
        return answer;
    }

    private static View text(Problem problem) {
        return (model, request, response) -> {
            response.setContentType("text/plain;charset=UTF-8");
            // The page's script marks these fields in its form.
            response.setHeader("Custody-Fields", String.join(",", fieldsAtFault(problem)));
            response.getWriter().write(Wording.plain(problem.detail()));
        };
    }

    private static List<String> fieldsAtFault(Problem problem) {
        return switch (problem.code()) {
            case "NAME_TAKEN" -> List.of("name");
            case "LOCATION_IN_USE", "LOCATION_NOT_ALLOWED" -> List.of("location", "directories");
            default -> Wording.fieldsIn(problem.detail());
        };
    }
}
