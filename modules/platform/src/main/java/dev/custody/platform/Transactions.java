package dev.custody.platform;

import static java.util.Objects.requireNonNull;

import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

public final class Transactions {

    private Transactions() {}

    /** Transactions that commit whatever becomes of the caller's. The caller must hold no lock that they need. */
    public static TransactionTemplate apart(TransactionTemplate joining) {
        TransactionTemplate apart = new TransactionTemplate(requireNonNull(joining.getTransactionManager()));
        apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        return apart;
    }
}
