package dev.custody.operations;

import dev.custody.platform.Bodies;
import dev.custody.platform.Fields;
import dev.custody.platform.Problem;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** Checks a schedule against its action, and stores it. */
@Service
public class ScheduleDefinitions {

    public record ScheduleRequest(
            String action,
            String target,
            @Nullable String cron,
            @Nullable Duration interval,
            @Nullable String zone,
            boolean paused,
            @Nullable JsonNode parameters) {

        public ScheduleRequest {
            Fields.required("action", action);
            Fields.text("target", Fields.required("target", target), 1024);
        }
    }

    private final Schedules schedules;
    private final List<ScheduledAction<?>> actions;
    private final Bodies bodies;

    ScheduleDefinitions(Schedules schedules, List<ScheduledAction<?>> actions, Bodies bodies) {
        this.schedules = schedules;
        this.actions = actions;
        this.bodies = bodies;
    }

    /** Returns true if the schedule is new. */
    public boolean put(String name, ScheduleRequest request) {
        Fields.name("name", name);
        Timing timing = Timing.of(request.cron(), request.interval(), request.zone());
        ScheduledAction<?> action = action(request.action());
        JsonNode given = request.parameters();
        JsonNode parameters = given == null || given.isNull() ? JsonNodeFactory.instance.objectNode() : given;
        // A mistake shows now, and not at the first turn.
        bodies.read("parameters", parameters, action.parametersType());
        action.requireTarget(request.target());
        return schedules.put(
                name,
                new Schedule.Definition(
                        action.name(), request.target(), parameters.toString(), timing, request.paused()));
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
