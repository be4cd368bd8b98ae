package dev.custody.registry;

import static java.util.Objects.requireNonNullElse;

import dev.custody.operations.Operation;
import dev.custody.operations.Operations;
import dev.custody.operations.ScheduledAction;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Starts scans of native pipelines, on request and on schedule. */
@RestController
class ScanRoutes implements ScheduledAction<NativeScan.Options> {

    private final Pipelines pipelines;
    private final Operations operations;

    ScanRoutes(Pipelines pipelines, Operations operations) {
        this.pipelines = pipelines;
        this.operations = operations;
    }

    @PostMapping("/api/v1/pipelines/{name}/scans")
    @ResponseStatus(HttpStatus.ACCEPTED)
    Operation scanPipeline(
            @PathVariable String name, @RequestBody(required = false) NativeScan.@Nullable Options options) {
        NativeScan.Request request =
                new NativeScan.Request(scannable(name).id(), requireNonNullElse(options, NativeScan.Options.DEFAULT));
        return operations.start(NativeScan.TYPE, name, request);
    }

    @Override
    public String name() {
        return NativeScan.TYPE;
    }

    @Override
    public Class<NativeScan.Options> parametersType() {
        return NativeScan.Options.class;
    }

    @Override
    public void requireTarget(String target) {
        scannable(target);
    }

    @Override
    public Operation fire(String schedule, String target, NativeScan.Options parameters) {
        return scanPipeline(target, parameters);
    }

    private Pipeline scannable(String name) {
        Pipeline pipeline = pipelines.get(name);
        pipeline.requireNative();
        pipeline.requireNotDeleting();
        return pipeline;
    }
}
