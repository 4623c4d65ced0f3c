package org.rangeio.beam.pubsublite;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.rangeio.Log;

/** A log's address and options. The log refuses an option at the wrong call, so they are sorted by call here. */
final class LogSettings implements Serializable {
    private static final long serialVersionUID = 1;

    static final String DEFAULT_ADDRESS = "pubsublite://";

    /** These would skip or repeat messages behind the runner's back. */
    private static final Set<String> REFUSED =
            Set.of("from", "history", "partitions", "follow", "limit", "deduplicate", "add_uuids");

    private final String address;
    private final TreeMap<String, String> connecting = new TreeMap<>();
    private final TreeMap<String, String> using = new TreeMap<>();

    /** The options in {@code usingKeys} are for the publisher or subscriber, and all others for connecting. */
    LogSettings(String address, Map<String, String> options, Set<String> usingKeys) {
        this.address = requireNonNull(address, "address");
        options.forEach((key, value) -> {
            if (REFUSED.contains(key)) {
                throw new IllegalArgumentException("the log's option " + key + " cannot be set in a pipeline");
            }
            (usingKeys.contains(key) ? using : connecting).put(key, value);
        });
    }

    Log open() throws IOException {
        return Log.open(address, connecting);
    }

    String address() {
        return address;
    }

    boolean isLite() {
        return address.regionMatches(true, 0, DEFAULT_ADDRESS, 0, DEFAULT_ADDRESS.length());
    }

    /** A copy of the publisher's or subscriber's options. */
    Map<String, String> using() {
        return new TreeMap<>(using);
    }

    Map<String, String> all() {
        Map<String, String> all = using();
        all.putAll(connecting);
        return all;
    }
}
