package dev.custody.operations;

/**
 * A POST route that must not run inside the transaction that takes its idempotency key, because a refusal of its has an
 * effect or because it commits for other requests too. It has to be safe to repeat by itself. Declare one as a bean.
 *
 * @param pattern an Ant-style path
 */
public record SelfCommittingRoute(String pattern) {}
