package dev.custody.flink.cli;

import dev.custody.cleanup.PlanFile;
import dev.custody.flink.audit.Report;

/** Prints the files as they come, if they are wanted, and then the report. */
interface Output {

    void file(PlanFile file);

    void report(Report report);
}
