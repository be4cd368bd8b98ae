package dev.custody.cleanup;

import dev.custody.operations.Operation;
import dev.custody.platform.Page;
import dev.custody.platform.Paging;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/cleanup/plans")
class PlanRoutes {

    /** A file's place in its plan is its chunk times the size of a chunk, plus its index there. */
    private record Placed(long place, PlanFile file) {}

    private static final Pattern FORMULA = Pattern.compile("^[=+\\-@\\t\\r]");

    private final Plans plans;
    private final PlanStore store;

    PlanRoutes(Plans plans, PlanStore store) {
        this.plans = plans;
        this.store = store;
    }

    @GetMapping
    Page<Plan> listPlans(
            @RequestParam(required = false) @Nullable String owner,
            @RequestParam(required = false) @Nullable String subject,
            @RequestParam(required = false) Plan.@Nullable Status status,
            Paging paging) {
        return plans.list(owner, subject, status, paging);
    }

    @GetMapping("/{id}")
    Plan getPlan(@PathVariable UUID id) {
        return plans.get(id);
    }

    @GetMapping("/{id}/files")
    Page<PlanFile> listPlanFiles(
            @PathVariable UUID id, @RequestParam(required = false) @Nullable Verdict verdict, Paging paging) {
        long after = paging.key(Long::parseLong, -1L);
        List<Placed> rows = new ArrayList<>();
        Iterator<PlanChunk> chunks = chunks(plans.get(id), (int) (after / PlanChunk.MAX_FILES), verdict)
                .iterator();
        while (rows.size() < paging.rows() && chunks.hasNext()) {
            PlanChunk chunk = chunks.next();
            long place = (long) chunk.seq() * PlanChunk.MAX_FILES;
            for (PlanFile file : chunk.files()) {
                if (place > after) {
                    rows.add(new Placed(place, file));
                }
                place++;
            }
        }
        return paging.page(rows, Placed::place).map(Placed::file);
    }

    @GetMapping("/{id}/files.csv")
    void exportPlanFiles(
            @PathVariable UUID id,
            @RequestParam(required = false) @Nullable Verdict verdict,
            HttpServletResponse response)
            throws IOException {
        Plan plan = plans.get(id);
        response.setContentType("text/csv;charset=UTF-8");
        response.setHeader(HttpHeaders.CONTENT_DISPOSITION, "attachment; filename=\"plan-" + id + ".csv\"");
        CSVPrinter csv = new CSVPrinter(response.getWriter(), CSVFormat.RFC4180);
        csv.printRecord("location", "size", "modifiedAt", "verdict", "reason");
        for (Iterator<PlanChunk> chunks = chunks(plan, 0, verdict).iterator(); chunks.hasNext(); ) {
            for (PlanFile file : chunks.next().files()) {
                csv.printRecord(file.location(), file.size(), file.modifiedAt(), file.verdict(), inert(file.reason()));
            }
        }
    }

    @PostMapping("/{id}/apply")
    @ResponseStatus(HttpStatus.ACCEPTED)
    Operation applyPlan(@PathVariable UUID id) {
        return plans.apply(id);
    }

    private Stream<PlanChunk> chunks(Plan plan, int from, @Nullable Verdict verdict) {
        return Stream.iterate(
                        store.chunkFrom(plan.id(), from, verdict, null),
                        Optional::isPresent,
                        last -> store.chunkFrom(plan.id(), last.orElseThrow().seq() + 1, verdict, null))
                .map(Optional::orElseThrow);
    }

    /** A spreadsheet runs a cell that starts like a formula. A location starts with its scheme, so it never does. */
    private static String inert(String text) {
        return FORMULA.matcher(text).find() ? "'" + text : text;
    }
}
