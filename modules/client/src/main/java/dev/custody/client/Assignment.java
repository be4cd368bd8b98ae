package dev.custody.client;

import java.util.List;
import java.util.Set;

/** The tasks of a job that one worker runs, and its ways to Custody and to storage. */
record Assignment(Api api, Stores stores, Job job, List<String> tasks) {

    Assignment {
        tasks = List.copyOf(tasks);
        if (tasks.isEmpty() || Set.copyOf(tasks).size() < tasks.size()) {
            throw new IllegalArgumentException("A worker needs at least one task, and none twice, but has " + tasks);
        }
        tasks.forEach(task -> Names.require("task", task));
    }
}
