package dev.custody.flink;

import dev.custody.flink.metadata.MetadataReader;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/** @param readerHeap the most heap for the JVM that reads {@code _metadata} */
@ConfigurationProperties("custody.flink")
record FlinkSettings(@DefaultValue("512MB") DataSize readerHeap) {

    FlinkSettings {
        if (readerHeap.toBytes() < MetadataReader.LEAST_HEAP_BYTES) {
            throw new IllegalArgumentException(
                    "custody.flink.reader-heap is " + readerHeap + ", and must be at least 32MB.");
        }
    }
}
