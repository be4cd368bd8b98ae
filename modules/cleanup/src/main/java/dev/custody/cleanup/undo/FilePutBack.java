package dev.custody.cleanup.undo;

import dev.custody.cleanup.Plan;
import dev.custody.cleanup.plan.PlanStore;
import dev.custody.cleanup.queue.FileOwners;
import dev.custody.cleanup.trash.BinStore;
import dev.custody.cleanup.trash.DepositStore;
import dev.custody.cleanup.trash.PutBack;
import dev.custody.cleanup.trash.TrashedFile;
import dev.custody.cleanup.trash.TrashedFile.State;
import dev.custody.operations.OperationHandler;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Puts back the newest copy of one file, and keeps it. */
@Component
class FilePutBack implements OperationHandler<FilePutBack.Request> {

    static final String TYPE = "PUT_BACK";

    record Request(UUID plan, String location) {}

    record Result(UUID plan, Location location) {}

    private final BinStore bins;
    private final DepositStore deposits;
    private final PutBack putBack;
    private final KeptFiles kept;
    private final PlanStore plans;
    private final FileOwners owners;

    FilePutBack(
            BinStore bins, DepositStore deposits, PutBack putBack, KeptFiles kept, PlanStore plans, FileOwners owners) {
        this.bins = bins;
        this.deposits = deposits;
        this.putBack = putBack;
        this.kept = kept;
        this.plans = plans;
        this.owners = owners;
    }

    @Override
    public String type() {
        return TYPE;
    }

    @Override
    public Class<Request> requestType() {
        return Request.class;
    }

    @Override
    public Step advance(Request request, Attempt attempt) {
        Location location = Location.verbatim(request.location());
        deposits.doubt(request.plan());
        TrashedFile file = bins.from(List.of(location), State.TRASHED, State.RESTORED).stream()
                .filter(found -> found.bin().plan().equals(request.plan()))
                .findFirst()
                .orElseThrow(() -> notInTrash(location));
        String refusal = putBack.run(List.of(file)).get(location);
        if (refusal != null) {
            throw Problem.conflict("NOT_PUT_BACK", location + " cannot be put back. " + refusal);
        }
        kept.add(request.plan(), List.of(location));
        // Only from here on does the owner know that it needs what this file refers to.
        deposits.doubt(request.plan());
        Plan plan = plans.get(request.plan());
        owners.named(plan.owner()).healed(plan, List.of(location));
        return new Step.Done(new Result(request.plan(), location));
    }

    static Problem notInTrash(Location file) {
        return Problem.notFound(
                "NOT_IN_TRASH", file + " is not in the trash. GET /files?location= says what became of it.");
    }
}
