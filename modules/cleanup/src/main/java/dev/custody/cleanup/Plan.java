package dev.custody.cleanup;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.custody.cleanup.plan.PlanScope;
import dev.custody.operations.Operation;
import dev.custody.operations.Operations;
import dev.custody.platform.Asset;
import dev.custody.platform.Limits;
import dev.custody.storage.Location;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A stored list of files, each with a verdict. People approve a plan, never a filter.
 *
 * @param owner the name of the {@link FileOwner} that made it
 * @param scope the owner's key for what it scanned
 * @param subject the name that people know that by
 * @param sharedWith for the scan of a deployment, the others whose files it may have judged, with {@code *} for any
 * @param request what was asked for, which is what a recheck has to go by
 * @param details whatever else the owner has to say
 * @param operation its last apply
 */
public record Plan(
        UUID id,
        String owner,
        @JsonIgnore String scope,
        String subject,
        @JsonIgnore List<String> sharedWith,
        List<Location> directories,
        Status status,
        JsonNode request,
        Map<Verdict, Total> totals,
        @Nullable JsonNode details,
        @Nullable UUID operation,
        Instant createdAt) {

    public enum Status {
        SCANNING,
        READY,
        APPLYING,
        APPLIED,
        /** It deletes nothing more, and what it had deleted is being put back, or has been. */
        UNDONE,
        /** Its root was reconciled, so its verdicts may rest on a stale database; or its subject was changed or removed. */
        VOID
    }

    public record Total(long files, long bytes) {

        public static final Total NONE = new Total(0, 0);

        public static <T> Total sum(Collection<T> items, Function<T, Total> figure) {
            return items.stream().map(figure).reduce(NONE, Total::plus);
        }

        public Total plus(Total other) {
            return new Total(files + other.files, bytes + other.bytes);
        }
    }

    /** Whose plan it is. Null if it is not one asset's alone. */
    public @Nullable Asset asset() {
        Limits.Kind kind = PlanScope.kindOf(owner);
        return kind == null || (kind == Limits.Kind.DEPLOYMENT && !sharedWith.isEmpty())
                ? null
                : new Asset(kind, subject);
    }

    /** Starts an operation on the plan, which those see who see the plan. */
    public Operation start(Operations operations, String type, Object request) {
        Asset asset = asset();
        return asset == null ? operations.start(type, subject, request) : operations.start(type, asset, request);
    }

    public Total total(Verdict verdict) {
        return totals.getOrDefault(verdict, Total.NONE);
    }
}
