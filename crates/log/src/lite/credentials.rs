//! Google's key files, and errors about them that show no secret.

use std::path::Path;
use std::sync::Arc;

use gcp_auth::{CustomServiceAccount, TokenProvider};
use tonic::transport::Uri;

use super::causes::causes;
use rangeio_avro::{Error, Result};

/// A key in any encoding is longer.
const LONGEST_SHOWN_PATH: usize = 255;

/// `setting` names the option or variable that gave `path`.
pub(super) fn service_account(path: &Path, setting: &str) -> Result<Arc<dyn TokenProvider>> {
    let shown = path.to_string_lossy();
    let text = std::fs::read(path).map_err(|error| {
        let refusal = Error::argument(format!("cannot read the key file that {setting} names: {error}"));
        if path.exists() || is_plainly_a_path(&shown) {
            refusal.in_file(&shown)
        } else {
            refusal.with_advice("it takes a file's path, and its value is not shown in case it is a key or a token")
        }
    })?;
    let refusal = |cause: &str| Error::argument(format!("not a service account's key file: {cause}")).in_file(&shown);
    let text = String::from_utf8(text).map_err(|_| refusal("it is not UTF-8"))?;
    let account = CustomServiceAccount::from_json(&text).map_err(|error| refusal(&describe(&error)))?;
    // The library would panic at its first request.
    let key: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    key["token_uri"].as_str().and_then(|uri| uri.parse::<Uri>().ok()).ok_or_else(|| refusal("token_uri is no URL"))?;
    Ok(Arc::new(account))
}

/// Base64 and tokens have slashes and dots too, but never this ending.
fn is_plainly_a_path(text: &str) -> bool {
    text.ends_with(".json") && text.len() <= LONGEST_SHOWN_PATH && !text.contains(['{', '"', '\n'])
}

/// The parsers of JSON and PEM quote what they cannot read, so only their verdict is kept.
pub(super) fn describe(error: &gcp_auth::Error) -> String {
    match error {
        gcp_auth::Error::NoAuthMethod(first, second, third) => {
            format!("{error} ({})", [first, second, third].map(|each| describe(each)).join("; "))
        }
        gcp_auth::Error::Json(what, cause) if cause.to_string().starts_with("missing field") => {
            format!("{what}: {cause}")
        }
        gcp_auth::Error::Json(what, cause) => {
            format!("{what}: unexpected text at line {} column {}", cause.line(), cause.column())
        }
        gcp_auth::Error::Other(what, _) if !what.starts_with("HTTP") => (*what).to_owned(),
        _ => causes(error),
    }
}
