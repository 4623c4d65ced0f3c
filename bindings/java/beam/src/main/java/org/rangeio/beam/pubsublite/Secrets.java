package org.rangeio.beam.pubsublite;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Keeps secrets out of what runners store and show. A worker looks them up when it opens the log. */
final class Secrets {
    /**
     * What librdkafka marks as sensitive, less user names, paths and public certificates. It goes by the key's end, to
     * catch the Java client's names and keys that lack their prefix, which the log would refuse only on the worker.
     */
    private static final Pattern KEY = Pattern.compile(
            "(?i)(password|passphrase|secret|token|key(\\.pem)?|(jaas|oauthbearer)\\.config|user\\.info)\\s*$");

    /** A key given where its path belongs, or a URL with a password. */
    private static final Pattern VALUE = Pattern.compile("PRIVATE KEY|^\\s*\\{\\s*\"|://[^/@]*:[^/@]*@");

    private static final Pattern REFERENCE = Pattern.compile("\\s*\\$\\{(env|file):.+}\\s*");
    private static final Pattern ADDRESS_WITH_USER = Pattern.compile("(?is)\\s*(kafka|pubsublite)://.*@.*");

    private Secrets() {}

    static void refuse(String address, Map<String, String> options) {
        if (ADDRESS_WITH_USER.matcher(address).matches()) {
            throw new IllegalArgumentException("the log's address cannot hold credentials; use the options"
                    + " kafka.sasl.username and kafka.sasl.password, with ${env:NAME} or ${file:PATH} as the password");
        }
        options.forEach((key, value) -> {
            if (!key.matches("[\\w.-]*")) {
                throw new IllegalArgumentException("one of the log's options has more than a name as its key");
            }
            if (isSecret(key, value)) {
                String advice = key.matches(".*(credentials|location|file)")
                        ? "give the path of a file that holds it on every worker"
                        : "give ${env:NAME} or ${file:PATH}, to name where every worker finds it";
                throw new IllegalArgumentException(
                        "the log's option " + key + " holds a secret, which the runner would store; " + advice);
            }
        });
    }

    /** The options with a variable in place of each secret, which only a source from an old snapshot can hold. */
    static Map<String, String> withheld(Map<String, String> options) {
        Map<String, String> stored = new TreeMap<>(options);
        stored.replaceAll((key, value) -> isSecret(key, value)
                ? "${env:RANGEIO_" + key.toUpperCase(Locale.ROOT).replace('.', '_') + "}"
                : value);
        return stored;
    }

    private static boolean isSecret(String key, String value) {
        return !value.isBlank()
                && !REFERENCE.matcher(value).matches()
                && (KEY.matcher(key).find() || VALUE.matcher(value).find());
    }
}
