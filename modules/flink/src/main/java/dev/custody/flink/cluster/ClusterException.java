package dev.custody.flink.cluster;

/** The cluster gave no usable answer. The message is a clause that never holds a header or a body. */
public final class ClusterException extends RuntimeException {

    ClusterException(String cause) {
        super(cause, null, false, false);
    }
}
