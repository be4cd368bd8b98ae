package dev.custody.example;

import dev.custody.client.CustodyClient;
import dev.custody.client.CustodyException;
import dev.custody.client.Job;
import dev.custody.client.Worker;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.channels.ClosedByInterruptException;
import java.nio.charset.Charset;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.rocksdb.RocksDBException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The example's entry point. */
@Command(
        name = "wordcount",
        sortOptions = false,
        usageHelpWidth = 110,
        description = "Counts the words of a file in RocksDB, with checkpoints through Custody. "
                + "Kill it and run it again, and it resumes.")
public final class WordCount implements Callable<Integer> {

    private static final int FAILED = 1;
    private static final int SUPERSEDED_OR_CANCELED = 3;

    @Mixin
    final Options options = new Options();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private final PrintWriter out;
    private final PrintWriter err;

    private WordCount(PrintWriter out, PrintWriter err) {
        this.out = out;
        this.err = err;
    }

    public static void main(String[] args) {
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "%5$s%n");
        CountDownLatch tidy = new CountDownLatch(1);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> interruptAndAwait(main, tidy)));
        int status;
        try {
            status = run(terminal(System.out), terminal(System.err), args);
        } finally {
            tidy.countDown();
        }
        System.exit(status);
    }

    private static PrintWriter terminal(PrintStream stream) {
        return new PrintWriter(stream, true, Charset.defaultCharset());
    }

    /** On Ctrl-C the main thread gets time to close its worker, which cancels the job and deletes the local files. */
    private static void interruptAndAwait(Thread main, CountDownLatch tidy) {
        main.interrupt();
        try {
            tidy.await(10, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static int run(PrintWriter out, PrintWriter err, String... args) {
        return new CommandLine(new WordCount(out, err))
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .execute(args);
    }

    @Override
    public Integer call() {
        try {
            options.check();
            try (CustodyClient custody = options.connect();
                    Input input = new Input(options.file)) {
                return count(custody, input);
            }
        } catch (InterruptedException | CancellationException | ClosedByInterruptException e) {
            Progress.say(err, "Interrupted. Run the same command to resume.");
        } catch (Refusal | CustodyException | IllegalArgumentException e) {
            Progress.say(err, "wordcount: " + e.getMessage());
        } catch (ExecutionException e) {
            Progress.say(err, "wordcount: " + e.getCause());
        } catch (IOException | RocksDBException e) {
            Progress.say(err, "wordcount: " + e);
        }
        return FAILED;
    }

    private int count(CustodyClient custody, Input input)
            throws IOException, RocksDBException, InterruptedException, ExecutionException {
        Progress progress = new Progress(err, input);
        Counts counts = new Counts(input, options.shards, progress);

        String location = custody.putPipeline(options.pipeline, options.pipelineSettings());
        Job job = custody.startJob(options.pipeline, options.jobOptions(counts.tasks()));
        Progress.say(err, "Job " + job.id() + " keeps its checkpoints in " + location);

        Job ended;
        Report report = null;
        try (Worker worker = custody.startWorker(job, counts.tasks(), options.localDirectory, counts)) {
            job.restoredFrom().ifPresent(source -> progress.resumed(source, counts.replayed()));
            boolean counted = new Counting(worker, input, counts, progress).run(options.rate);
            ended = counted ? worker.finish() : worker.awaitEnd();
            if (counted && ended.status() == Job.Status.FINISHED) {
                report = Report.of(counts.shards(), options.top, options.output);
            }
        }
        if (report != null) {
            report.print(out);
            return 0;
        }
        if (ended.savepoint().isPresent()) {
            Progress.say(err, "Stopped with the savepoint " + ended.savepoint().get() + ". Run again to resume.");
            return 0;
        }
        Progress.say(err, "wordcount: " + ended);
        return ended.status() == Job.Status.CANCELED ? SUPERSEDED_OR_CANCELED : FAILED;
    }
}
