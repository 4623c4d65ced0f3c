package org.rangeio;

/** What one export added to its folder. */
public final class Exported {
    private final long files;
    private final long messages;

    Exported(long files, long messages) {
        this.files = files;
        this.messages = messages;
    }

    /** How many files. */
    public long files() {
        return files;
    }

    /** How many messages they hold. */
    public long messages() {
        return messages;
    }

    @Override
    public String toString() {
        return messages + " messages in " + files + " files";
    }
}
