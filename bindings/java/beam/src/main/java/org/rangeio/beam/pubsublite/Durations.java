package org.rangeio.beam.pubsublite;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Times as the log's options spell them: seconds, or numbers with units such as {@code 500ms} or {@code 1h 30m}. */
final class Durations {
    private static final Pattern TERM = Pattern.compile("(\\d*\\.?\\d+)\\s*([a-z]*),?\\s*");
    private static final Map<String, Double> NANOS = Map.of(
            "ms|(msec|milli|millisecond)s?", 1e6,
            "s|(sec|second)s?", 1e9,
            "m|(min|minute)s?", 60e9,
            "h|(hr|hour)s?", 3600e9,
            "d|days?", 86_400e9);

    private Durations() {}

    static long positiveNanos(String option, String text) {
        String terms = text.strip().toLowerCase(Locale.ROOT).replaceFirst("^[\\d.]+$", "$0s");
        Matcher term = TERM.matcher(terms);
        double nanos = 0;
        int end = 0;
        for (; term.region(end, terms.length()).lookingAt(); end = term.end()) {
            nanos += Double.parseDouble(term.group(1)) * nanosIn(term.group(2));
        }
        if (end < terms.length() || !(nanos > 0)) {
            throw new IllegalArgumentException(
                    "option " + option + " takes a time above 0, such as 10, 500ms or 1h, not " + text);
        }
        return (long) nanos;
    }

    private static double nanosIn(String unit) {
        return NANOS.entrySet().stream()
                .filter(known -> unit.matches(known.getKey()))
                .map(Map.Entry::getValue)
                .findAny()
                .orElse(Double.NaN);
    }
}
