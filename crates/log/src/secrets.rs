//! Option values that name a secret in place of holding it, and names that may be part of one.

use std::fs::File;
use std::io::Read;

use rangeio_avro::{Error, Result};

/// Far more than any chain of certificates. A device that never ends must not fill the memory.
const LONGEST_FILE: u64 = 16 << 20;

/// What `${env:NAME}` or `${file:PATH}` stands for. Any other value stands for itself.
pub(crate) fn resolve(option: &str, value: &str) -> Result<String> {
    let reference = value.trim().strip_prefix("${").and_then(|rest| rest.strip_suffix('}')?.split_once(':'));
    let found = match reference {
        Some(("env", name)) => variable(name).map_err(|why| format!("the environment variable {name} {why}")),
        Some(("file", path)) => contents(path).map_err(|why| format!("cannot read the file {path}: {why}")),
        _ => Ok(value.to_owned()),
    };
    found.map_err(|cause| Error::argument(format!("option {option}: {cause}")))
}

fn variable(name: &str) -> std::result::Result<String, &'static str> {
    std::env::var_os(name).ok_or("is not set")?.into_string().map_err(|_| "is not UTF-8 text")
}

fn contents(path: &str) -> std::io::Result<String> {
    let mut text = String::new();
    if File::open(path)?.take(LONGEST_FILE + 1).read_to_string(&mut text)? as u64 > LONGEST_FILE {
        return Err(std::io::Error::other("it is longer than 16MiB"));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    Ok(text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text).to_owned())
}

/// Whether text has the form of a Kafka setting's name, and so may be shown. A line that was split in the wrong
/// place, or that continues another, leaves part of a secret where the name should be.
pub(crate) fn is_setting_name(text: &str) -> bool {
    const UNDOTTED: [&str; 6] = ["acks", "debug", "enabled_events", "log_level", "partitioner", "retries"];
    const ALWAYS_LAST: [&str; 5] = ["password", "passphrase", "secret", ".pem", ".config"];
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let runs_on = |last: &&str| text.split_once(last).is_some_and(|(_, rest)| !rest.is_empty());
    let is_dotted = text.contains('.') && text.split('.').all(is_word) && !ALWAYS_LAST.iter().any(runs_on);
    is_dotted || UNDOTTED.contains(&text.strip_prefix("topic.").unwrap_or(text))
}
