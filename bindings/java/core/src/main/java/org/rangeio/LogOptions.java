package org.rangeio;

import java.io.IOException;
import java.util.Map;

/** The log's options in native form, for the length of one call. */
final class LogOptions {
    private LogOptions() {}

    static <R> R with(Map<String, String> options, Handle.Call<R> use) throws IOException {
        long address = Native.logOptionsNew();
        try {
            for (Map.Entry<String, String> option : options.entrySet()) {
                String key = option.getKey();
                Native.logOptionsSet(address, Text.encode(key), Text.encodeOption(key, option.getValue()));
            }
            return use.on(address);
        } finally {
            Native.logOptionsFree(address);
        }
    }
}
