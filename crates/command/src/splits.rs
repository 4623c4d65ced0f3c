//! `rangeio splits`

use std::ops::Range;

use clap::Args;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::flags::{Flags, Input, parse_size};
use crate::stdout::Output;

#[derive(Args)]
pub(crate) struct Splits {
    #[command(flatten)]
    input: Input,
    /// The size that a piece should have, such as 64MiB
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    size: u64,
    #[command(flatten)]
    flags: Flags,
}

impl Splits {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        let mut output = Output::standard()?;
        for piece in self.input.source(&self.flags)?.split(self.size)? {
            for (file, Range { start, end }) in piece.files()?.iter().zip(piece.range()) {
                output.line(format_args!(r#"{{"path":{},"start":{start},"end":{end}}}"#, json!(file.path)))?;
            }
        }
        output.finish()?;
        Ok(Outcome::Done)
    }
}
