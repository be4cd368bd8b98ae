package dev.custody.client;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;

/** Moves files side by side. */
final class Transfers {

    interface Transfer<T> {
        T run(Cancellation cancellation) throws IOException;
    }

    private Transfers() {}

    /**
     * Gives the results in order, or throws the first failure, which cancels the rest. Either way every transfer has
     * ended by then, so the caller may delete the files.
     */
    static <T> List<T> runAll(Executor executor, List<Transfer<T>> transfers, Cancellation parent) throws IOException {
        Cancellation cancellation = parent.child();
        AtomicReference<Throwable> firstFailure = new AtomicReference<>();
        List<CompletableFuture<T>> results = new ArrayList<>();
        for (Transfer<T> transfer : transfers) {
            CompletableFuture<T> result = new CompletableFuture<>();
            results.add(result.whenComplete((value, failure) -> {
                if (failure != null) {
                    firstFailure.compareAndSet(null, failure);
                    cancellation.request();
                }
            }));
            try {
                executor.execute(() -> run(transfer, cancellation, result));
            } catch (RejectedExecutionException e) {
                result.completeExceptionally(e);
            }
        }
        CompletableFuture.allOf(results.toArray(CompletableFuture[]::new))
                .exceptionally(failure -> null)
                .join();
        Throwable failure = firstFailure.get();
        if (failure instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        if (failure != null) {
            throw new IOException(CustodyException.describe(failure), failure);
        }
        return results.stream().map(CompletableFuture::join).toList();
    }

    private static <T> void run(Transfer<T> transfer, Cancellation cancellation, CompletableFuture<T> result) {
        try {
            cancellation.check();
            result.complete(transfer.run(cancellation));
        } catch (Throwable failure) {
            result.completeExceptionally(failure);
        }
    }
}
