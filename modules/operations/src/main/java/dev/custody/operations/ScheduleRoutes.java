package dev.custody.operations;

import dev.custody.platform.Bodies;
import dev.custody.platform.Fields;
import dev.custody.platform.Page;
import dev.custody.platform.Paging;
import dev.custody.platform.Problem;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

@RestController
@RequestMapping("/api/v1/schedules")
class ScheduleRoutes {

    record ScheduleRequest(
            String action,
            String target,
            @Nullable String cron,
            @Nullable Duration interval,
            @Nullable String zone,
            boolean paused,
            @Nullable JsonNode parameters) {

        ScheduleRequest {
            Fields.required("action", action);
            Fields.text("target", Fields.required("target", target), 1024);
        }
    }

    private final Schedules schedules;
    private final List<ScheduledAction<?>> actions;
    private final Bodies bodies;

    ScheduleRoutes(Schedules schedules, List<ScheduledAction<?>> actions, Bodies bodies) {
        this.schedules = schedules;
        this.actions = actions;
        this.bodies = bodies;
    }

    @PutMapping("/{name}")
    ResponseEntity<Schedule.View> putSchedule(@PathVariable String name, @RequestBody ScheduleRequest request) {
        Fields.name("name", name);
        Timing timing = Timing.of(request.cron(), request.interval(), request.zone());
        ScheduledAction<?> action = action(request.action());
        JsonNode given = request.parameters();
        JsonNode parameters = given == null || given.isNull() ? JsonNodeFactory.instance.objectNode() : given;
        // A mistake shows now, and not at the first turn.
        bodies.read("parameters", parameters, action.parametersType());
        action.requireTarget(request.target());
        boolean created = schedules.put(
                name,
                new Schedule.Definition(
                        action.name(), request.target(), parameters.toString(), timing, request.paused()));
        return ResponseEntity.status(created ? HttpStatus.CREATED : HttpStatus.OK)
                .body(schedules.get(name));
    }

    @GetMapping("/{name}")
    Schedule.View getSchedule(@PathVariable String name) {
        return schedules.get(name);
    }

    @GetMapping
    Page<Schedule.View> listSchedules(@RequestParam(required = false) @Nullable String target, Paging paging) {
        return schedules.list(target, paging);
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void deleteSchedule(@PathVariable String name) {
        schedules.remove(name);
    }

    private ScheduledAction<?> action(String name) {
        return actions.stream()
                .filter(action -> action.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> Problem.invalid("'action' is %s, and must be one of %s."
                        .formatted(
                                Fields.quote(name),
                                actions.stream()
                                        .map(ScheduledAction::name)
                                        .sorted()
                                        .toList())));
    }
}
