package dev.custody.cli.flink;

import static java.util.stream.Collectors.groupingBy;

import dev.custody.cleanup.Plan.Total;
import dev.custody.cli.plan.OptionNames;
import dev.custody.cli.serve.NextSteps;
import dev.custody.cli.terminal.Figures;
import dev.custody.cli.terminal.Printer;
import dev.custody.cli.terminal.ShellCommand;
import dev.custody.cli.terminal.TextTable;
import dev.custody.flink.scan.report.Blocker;
import dev.custody.flink.scan.report.ScanReport;
import dev.custody.flink.scan.report.ScanReport.JobSummary;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The saving, a table of jobs by folder with the most reclaimable first, what a person should look at, and what to run. */
record FlinkSummary(Printer out, ScanReport report, FlinkSaving saving) {

    /** @param clean without the scan's options */
    void print(ShellCommand serve, ShellCommand clean) {
        if (report.jobs().isEmpty() && report.restorePoints() == 0) {
            out.line("Found no Flink state: no _metadata, and no job directory with chk-N or shared in it.");
            return;
        }
        saving.printHeadline(out);
        printRestorePoints();
        out.blank();
        printTable();
        out.section(
                "Directories that are empty or do not exist",
                report.emptyDirectories().stream().map(List::of).toList());
        out.section(
                "Jobs that depend on other directories",
                report.jobs().stream()
                        .filter(job -> !job.dependsOn().isEmpty())
                        .map(job -> List.of(job.job() + " needs files of " + String.join(", ", job.dependsOn())))
                        .toList());
        out.section(
                "Broken checkpoints and savepoints",
                report.broken().stream()
                        .map(broken -> List.of(broken.metadata(), broken.cause()))
                        .toList());
        // The command asks no cluster, so most jobs' ends are unproven. The headline says that once for all of them.
        out.section(
                "Blockers",
                report.blockers().stream()
                        .filter(blocker -> blocker.code() != Blocker.Code.END_UNPROVEN)
                        .map(blocker -> List.of(blocker.subject(), blocker.detail(), OptionNames.in(blocker.wayOut())))
                        .toList());
        saving.offer().ifPresent(offer -> {
            NextSteps.print(out, offer.freed(), serve, FlinkScanOptions.addTo(clean, offer.options()));
            saving.printTerms(out, offer);
        });
    }

    private void printRestorePoints() {
        long unchecked = report.blockers().stream()
                .filter(blocker -> blocker.code() == Blocker.Code.FILES_OUT_OF_REACH)
                .count();
        out.line(String.format(
                Locale.ROOT,
                "Checkpoints and savepoints: %,d, of which %,d broken%s.",
                report.restorePoints(),
                report.broken().size(),
                unchecked == 0 ? "" : String.format(Locale.ROOT, " and %,d with files out of reach", unchecked)));
    }

    private void printTable() {
        TextTable table = new TextTable(
                1,
                "FOLDER AND JOB",
                "IDLE",
                "CHKS",
                "NEEDED",
                "ORPHANED",
                "UNPROVEN",
                "MISSING",
                "IF ENDED",
                "IF RETIRED");
        Map<String, List<JobSummary>> folders = report.jobs().stream()
                .sorted(Comparator.comparingLong(job -> -job.freedByRetiring().bytes()))
                .collect(groupingBy(FlinkSummary::folderOf, TreeMap::new, Collectors.toList()));
        folders.entrySet().stream()
                .sorted(Comparator.comparingLong(folder -> -Total.sum(folder.getValue(), JobSummary::freedByRetiring)
                        .bytes()))
                .forEach(folder -> {
                    table.row(folder.getKey());
                    for (JobSummary job : folder.getValue()) {
                        String name = job.job().replace(folder.getKey(), "");
                        addRow(table, "  " + name, Figures.age(job.lastWrite(), report.asOf()), List.of(job));
                    }
                    addRow(table, "  subtotal", "", folder.getValue());
                });
        ScanReport.Totals outside = report.outsideJobs();
        if (outside.needed().plus(outside.unproven()).plus(outside.missing()).files() > 0) {
            table.row(cells(List.of("savepoints and other files", "", ""), outside));
        }
        table.row(cells(List.of("total", "", ""), report.totals()));
        table.print(out);
    }

    private static String folderOf(JobSummary job) {
        String directory = job.directories().get(0);
        return directory.substring(0, directory.lastIndexOf('/') + 1);
    }

    private static void addRow(TextTable table, String name, String idle, List<JobSummary> jobs) {
        ScanReport.Totals totals = new ScanReport.Totals(
                Total.sum(jobs, job -> job.totals().needed()),
                Total.sum(jobs, job -> job.totals().orphaned()),
                Total.sum(jobs, job -> job.totals().unproven()),
                Total.sum(jobs, job -> job.totals().missing()));
        int checkpoints = jobs.stream().mapToInt(JobSummary::checkpoints).sum();
        table.row(cells(
                List.of(name, idle, checkpoints),
                totals,
                Total.sum(jobs, JobSummary::freedByEnding),
                Total.sum(jobs, JobSummary::freedByRetiring)));
    }

    private static Object[] cells(List<Object> first, ScanReport.Totals totals, Total... last) {
        Stream<Total> verdicts = Stream.of(totals.needed(), totals.orphaned(), totals.unproven(), totals.missing());
        return Stream.concat(
                        first.stream(), Stream.concat(verdicts, Stream.of(last)).map(Figures::cell))
                .toArray();
    }
}
