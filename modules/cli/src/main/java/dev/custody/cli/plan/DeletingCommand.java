package dev.custody.cli.plan;

import static dev.custody.cli.terminal.Figures.count;

import dev.custody.cleanup.Plan.Total;
import dev.custody.cli.remote.RemoteCommand;
import dev.custody.cli.remote.ServerClient;
import dev.custody.cli.remote.ServerRefusal;
import dev.custody.cli.terminal.CommandFailure;
import dev.custody.cli.terminal.Figures;
import dev.custody.cli.terminal.Printer;
import dev.custody.cli.terminal.ShellCommand;
import dev.custody.cli.terminal.Terminal;
import java.util.List;
import java.util.function.Consumer;
import picocli.CommandLine.Mixin;

/** A command that gets plans from the server, shows them, asks, and applies those very plans. */
public abstract class DeletingCommand extends RemoteCommand {

    @Mixin
    private Consent consent = new Consent();

    private final CleanupOutcome outcome = new CleanupOutcome();

    protected DeletingCommand(Terminal terminal) {
        super(terminal);
    }

    /** Has the server make the plans, and gives their ids. */
    protected abstract List<String> plan(ServerClient server);

    /** For one of several subjects. The others go on, and the command ends with a failure. */
    protected final void skip(String subject, ServerRefusal refusal) {
        outcome.refused(subject, refusal);
        terminal.err().line(subject + ": " + refusal.getMessage());
    }

    @Override
    protected final int run(ServerClient server) {
        List<ServerPlan> plans =
                plan(server).stream().map(id -> ServerPlan.get(server, id)).toList();
        outcome.requireSomeSuccess(plans.size());
        List<ServerPlan> work =
                plans.stream().filter(ServerPlan::changesAnything).toList();
        // A lone plan that deletes nothing is still shown, for its blockers.
        Consumer<Printer> text = PlanText.of(server, plans.size() == 1 ? plans : work);
        plans.forEach(outcome::planned);
        if (work.isEmpty() || consent.isDryRun()) {
            print(outcome.json(), text.andThen(out -> conclude(out, work)));
            return outcome.status();
        }
        text.accept(terminal.err());
        terminal.err().blank();
        terminal.err().line("Deleted files go to the trash first, unless their root has trash-for: 0s.");
        consent.require(terminal, question(work), "To go ahead, add --yes, or run: " + applyLater(work));
        int applied = 0;
        for (ServerPlan plan : work) {
            try {
                outcome.applied(plan, plan.apply(server));
                applied++;
            } catch (ServerRefusal refusal) {
                if (work.size() == 1) {
                    throw refusal;
                }
                skip(plan.subject(), refusal);
            }
        }
        outcome.requireSomeSuccess(applied);
        print(outcome.json(), out -> outcome.print(out, terminal));
        outcome.warnings().forEach(terminal.err()::line);
        return outcome.warnings().isEmpty() ? outcome.status() : CommandFailure.REFUSED;
    }

    private void conclude(Printer out, List<ServerPlan> work) {
        out.blank();
        if (work.isEmpty()) {
            out.line("There is nothing to delete.");
        } else {
            out.line("Nothing was deleted. This applies what is shown:");
            out.command(applyLater(work));
        }
    }

    private ShellCommand applyLater(List<ServerPlan> work) {
        return terminal.command("plans", "apply")
                .with(work.stream().map(ServerPlan::id).toList());
    }

    private static String question(List<ServerPlan> work) {
        int snapshots = work.stream().mapToInt(ServerPlan::snapshotsToExpire).sum();
        Total files = Total.sum(work, ServerPlan::orphans);
        return (work.stream().anyMatch(ServerPlan::isPreview)
                        ? "Expire " + count(snapshots, "snapshot") + ", and delete "
                        : "Delete ")
                + Figures.sizeInFiles(files) + "?";
    }
}
