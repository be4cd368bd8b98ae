package dev.custody.completedjobs;

import static java.util.Objects.requireNonNullElse;

import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.pipelines.RestorePoint;
import dev.custody.platform.Caller;
import dev.custody.platform.Fields;
import dev.custody.platform.Page;
import dev.custody.platform.Paging;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.Checkpoints;
import dev.custody.registry.HoldView;
import dev.custody.registry.Holds;
import java.time.Duration;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
class HoldRoutes {

    private static final int MAX_OWNER_LENGTH = 256;

    /** @param checkpoint the restore point, when unset */
    record HoldRequest(@Nullable Long checkpoint, @Nullable String owner, Duration ttl, boolean scratch) {

        static final Duration DEFAULT_TTL = Duration.ofMinutes(10);

        HoldRequest {
            Fields.text("owner", owner, MAX_OWNER_LENGTH);
            ttl = Holds.requireTtl("ttl", requireNonNullElse(ttl, DEFAULT_TTL));
        }
    }

    record PinRequest(Long checkpoint) {

        PinRequest {
            Fields.required("checkpoint", checkpoint);
        }
    }

    record TokenRequest(String token) {

        TokenRequest {
            Fields.required("token", token);
        }
    }

    record HandOffRequest(String token, String owner) {

        HandOffRequest {
            Fields.required("token", token);
            Fields.text("owner", Fields.required("owner", owner), MAX_OWNER_LENGTH);
        }
    }

    private final Pipelines pipelines;
    private final Checkpoints checkpoints;
    private final Holds holds;
    private final Lineage lineage;
    private final Kinds kinds;

    HoldRoutes(Pipelines pipelines, Checkpoints checkpoints, Holds holds, Lineage lineage, Kinds kinds) {
        this.pipelines = pipelines;
        this.checkpoints = checkpoints;
        this.holds = holds;
        this.lineage = lineage;
        this.kinds = kinds;
    }

    @PostMapping("/pipelines/{name}/holds")
    @ResponseStatus(HttpStatus.CREATED)
    HoldView takeHold(@PathVariable String name, @RequestBody(required = false) @Nullable HoldRequest body) {
        HoldRequest request = requireNonNullElse(body, new HoldRequest(null, null, HoldRequest.DEFAULT_TTL, false));
        Pipeline pipeline = pipelines.get(name);
        Long id = request.checkpoint();
        if (id != null) {
            return pipelines.locked(pipeline.id(), locked -> lease(locked, checkpoints.get(locked, id), request));
        }
        RestorePoint point = kinds.of(pipeline).restorePoint(pipeline, true);
        return pipelines.locked(
                pipelines.get(point.pipeline()).id(),
                source -> lease(source, orSuccessor(pipeline, source, point), request));
    }

    @GetMapping("/pipelines/{name}/holds")
    Page<HoldView> listHolds(@PathVariable String name, Paging paging) {
        return holds.list(pipelines.get(name), paging);
    }

    @PutMapping("/pipelines/{name}/pins/{pin}")
    HoldView putPin(@PathVariable String name, @PathVariable String pin, @RequestBody PinRequest request) {
        Fields.name("pin", pin);
        return pipelines.locked(
                pipelines.get(name).id(),
                pipeline ->
                        holds.pin(pipeline, holdable(pipeline, checkpoints.get(pipeline, request.checkpoint())), pin));
    }

    @DeleteMapping("/pipelines/{name}/pins/{pin}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void deletePin(@PathVariable String name, @PathVariable String pin) {
        pipelines.lockedIfPresent(pipelines.get(name).id(), pipeline -> holds.unpin(pipeline, pin));
    }

    @GetMapping("/holds/{id}")
    HoldView getHold(@PathVariable UUID id) {
        return holds.get(id);
    }

    @PostMapping("/holds/{id}/renew")
    HoldView renewHold(@PathVariable UUID id, @RequestBody TokenRequest request) {
        return holds.renew(id, request.token());
    }

    @PostMapping("/holds/{id}/hand-off")
    HoldView handOffHold(@PathVariable UUID id, @RequestBody HandOffRequest request) {
        return holds.handOff(id, request.token(), request.owner());
    }

    @PostMapping("/holds/{id}/release")
    HoldView releaseHold(@PathVariable UUID id, @RequestBody TokenRequest request) {
        return holds.release(id, request.token());
    }

    @DeleteMapping("/holds/{id}")
    HoldView revokeHold(@PathVariable UUID id) {
        return holds.revoke(id);
    }

    /** A running job may have completed a newer checkpoint, and released this one, since it was verified. */
    private Checkpoint orSuccessor(Pipeline pipeline, Pipeline source, RestorePoint verified) {
        Checkpoint checkpoint = checkpoints.get(source, verified.checkpoint());
        return checkpoint.kept()
                ? checkpoint
                : lineage.find(pipeline)
                        .map(Lineage.Point::checkpoint)
                        .filter(newer -> newer.pipelineId() == source.id())
                        .orElse(checkpoint);
    }

    private HoldView lease(Pipeline pipeline, Checkpoint checkpoint, HoldRequest request) {
        String owner = requireNonNullElse(request.owner(), Caller.current());
        return holds.lease(pipeline, holdable(pipeline, checkpoint), owner, request.ttl(), request.scratch());
    }

    private Checkpoint holdable(Pipeline pipeline, Checkpoint checkpoint) {
        holds.requireRoom(pipeline);
        kinds.of(pipeline).requireHoldable(pipeline, checkpoint);
        return checkpoint;
    }
}
