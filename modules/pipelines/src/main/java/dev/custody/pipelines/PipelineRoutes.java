package dev.custody.pipelines;

import static java.util.Objects.requireNonNullElse;

import dev.custody.pipelines.PipelineDefinitions.PipelineRequest;
import dev.custody.platform.Page;
import dev.custody.platform.Paging;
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

    private final Pipelines pipelines;
    private final PipelineDefinitions definitions;

    PipelineRoutes(Pipelines pipelines, PipelineDefinitions definitions) {
        this.pipelines = pipelines;
        this.definitions = definitions;
    }

    @PutMapping("/{name}")
    ResponseEntity<Pipeline> putPipeline(
            @PathVariable String name, @RequestBody(required = false) @Nullable PipelineRequest body) {
        PipelineDefinitions.Defined defined =
                definitions.put(name, requireNonNullElse(body, new PipelineRequest(null, null)));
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
