//! `rangeio meta`

use std::path::PathBuf;

use base64::Engine;
use clap::Args;
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Outcome};
use crate::flags::Flags;
use crate::stdout::print_line;

#[derive(Args)]
pub(crate) struct Meta {
    /// A container file; - for standard input
    file: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

impl Meta {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        let header = self.flags.source(&[self.file], None)?.header()?;
        let metadata: Map<String, Value> =
            header.metadata().iter().map(|(key, value)| (key.clone(), show(value))).collect();
        print_line(json!({
            "codec": header.codec(),
            "sync_marker": format!("{:032x}", u128::from_be_bytes(header.sync_marker())),
            "header_bytes": header.size(),
            "metadata": metadata,
        }))?;
        Ok(Outcome::Done)
    }
}

fn show(value: &[u8]) -> Value {
    match str::from_utf8(value) {
        Ok(text) => text.into(),
        Err(_) => json!({ "base64": base64::prelude::BASE64_STANDARD.encode(value) }),
    }
}
