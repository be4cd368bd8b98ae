package dev.custody.pipelines;

import static java.util.Objects.requireNonNullElse;

import dev.custody.platform.Fields;
import dev.custody.platform.Page;
import dev.custody.platform.Paging;
import dev.custody.storage.Location;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/pipelines")
class PipelineRoutes {

    record PipelineRequest(
            @Nullable Location location, @Nullable PolicyRequest checkpoints) {}

    record PolicyRequest(
            @Nullable Duration interval,
            @Nullable Duration timeout,
            @Nullable Duration minPause,
            @Nullable Integer maxConcurrent,
            @Nullable Integer retained,
            @Nullable Integer tolerableFailures) {

        CheckpointPolicy over(CheckpointPolicy defaults) {
            return new CheckpointPolicy(
                    interval,
                    requireNonNullElse(timeout, defaults.timeout()),
                    requireNonNullElse(minPause, defaults.minPause()),
                    requireNonNullElse(maxConcurrent, defaults.maxConcurrent()),
                    requireNonNullElse(retained, defaults.retained()),
                    requireNonNullElse(tolerableFailures, defaults.tolerableFailures()));
        }
    }

    private final Pipelines pipelines;
    private final PipelineDefinitions definitions;

    PipelineRoutes(Pipelines pipelines, PipelineDefinitions definitions) {
        this.pipelines = pipelines;
        this.definitions = definitions;
    }

    @PutMapping("/{name}")
    ResponseEntity<Pipeline> putPipeline(
            @PathVariable String name, @RequestBody(required = false) @Nullable PipelineRequest body) {
        PipelineRequest request = requireNonNullElse(body, new PipelineRequest(null, null));
        PolicyRequest policy = request.checkpoints();
        PipelineDefinitions.Defined defined = definitions.put(
                Fields.name("name", name),
                request.location(),
                policy == null ? CheckpointPolicy.DEFAULT : policy.over(CheckpointPolicy.DEFAULT));
        return ResponseEntity.status(defined.created() ? HttpStatus.CREATED : HttpStatus.OK)
                .body(defined.pipeline());
    }

    @GetMapping("/{name}")
    Pipeline getPipeline(@PathVariable String name) {
        return pipelines.get(name);
    }

    @GetMapping
    Page<Pipeline> listPipelines(Paging paging) {
        return pipelines.list(paging);
    }
}
