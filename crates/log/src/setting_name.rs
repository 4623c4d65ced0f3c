//! Names of Kafka settings, which may be part of a secret.

/// Whether text has the form of a Kafka setting's name, and so may be shown. A line that was split in the wrong
/// place, or that continues another, leaves part of a secret where the name should be.
pub(crate) fn is_plain(text: &str) -> bool {
    const UNDOTTED: [&str; 6] = ["acks", "debug", "enabled_events", "log_level", "partitioner", "retries"];
    const ALWAYS_LAST: [&str; 5] = ["password", "passphrase", "secret", ".pem", ".config"];
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let runs_on = |last: &&str| text.split_once(last).is_some_and(|(_, rest)| !rest.is_empty());
    let is_dotted = text.contains('.') && text.split('.').all(is_word) && !ALWAYS_LAST.iter().any(runs_on);
    is_dotted || UNDOTTED.contains(&text.strip_prefix("topic.").unwrap_or(text))
}
