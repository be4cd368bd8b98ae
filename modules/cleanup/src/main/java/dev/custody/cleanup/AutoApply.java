package dev.custody.cleanup;

import dev.custody.platform.Fields;
import dev.custody.platform.Problem;
import java.util.Optional;

/**
 * Lets a scan apply its own plan, so long as the plan stays within both caps. A mistake that makes everything look
 * unneeded then waits for a person.
 *
 * @param maxShare of the bytes that the scan found, from 0 to 1
 */
public record AutoApply(Long maxFiles, Double maxShare) {

    public AutoApply {
        if (Fields.required("maxFiles", maxFiles) < 1) {
            throw Problem.invalid("'maxFiles' is %d, and must be at least 1.".formatted(maxFiles));
        }
        if (!(Fields.required("maxShare", maxShare) > 0 && maxShare <= 1)) {
            throw Problem.invalid(
                    "'maxShare' is %s, and must be above 0 and at most 1, like 0.1 for a tenth.".formatted(maxShare));
        }
    }

    /** Why the plan has to wait for a person; empty if it need not. */
    Optional<String> objection(Plan plan) {
        Plan.Total orphans = plan.total(Verdict.ORPHAN);
        long found = orphans.bytes()
                + plan.total(Verdict.NEEDED).bytes()
                + plan.total(Verdict.UNPROVEN).bytes();
        if (orphans.files() > maxFiles) {
            return Optional.of("It has %d orphans, and 'maxFiles' is %d.".formatted(orphans.files(), maxFiles));
        }
        if (orphans.bytes() > maxShare * found) {
            return Optional.of("Its orphans are %d of %d bytes, and 'maxShare' is %s."
                    .formatted(orphans.bytes(), found, maxShare));
        }
        return Optional.empty();
    }
}
