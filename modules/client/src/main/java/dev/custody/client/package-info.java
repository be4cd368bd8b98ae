/**
 * The Java client. Start at {@link dev.custody.client.CustodyClient}, implement {@link dev.custody.client.State}, and
 * change that state in the steps of a {@link dev.custody.client.Worker}.
 */
@NullMarked
package dev.custody.client;

import org.jspecify.annotations.NullMarked;
