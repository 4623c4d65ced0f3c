//! Option values that are never shown, and that may name a secret in place of holding it.

use std::fmt;
use std::fs::File;
use std::io::Read;

use crate::error::{Error, Result};

/// Far more than any chain of certificates. A device that never ends must not fill the memory.
const LONGEST_FILE: u64 = 16 << 20;

/// Text that `Debug` hides.
#[derive(Clone)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<hidden>")
    }
}

/// Takes any text, since a refusal would show it.
pub fn secret(value: &str) -> Option<Option<Secret>> {
    Some(Some(Secret(value.trim().to_owned())))
}

/// What `${env:NAME}` or `${file:PATH}` stands for. Any other value stands for itself.
pub fn resolve(option: &str, value: &str) -> Result<String> {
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
