//! `rangeio blocks`

use std::path::PathBuf;

use clap::Args;
use rangeio::BlockInfo;

use crate::failure::{Failure, Outcome};
use crate::flags::{Flags, Part};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Blocks {
    /// A container file; - for standard input
    file: PathBuf,
    #[command(flatten)]
    part: Part,
    #[command(flatten)]
    flags: Flags,
}

impl Blocks {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        let mut output = Output::standard()?;
        for block in self.flags.source(&[self.file], self.part.range)?.blocks()? {
            let BlockInfo { offset, records, bytes, .. } = block?;
            output.line(format_args!(r#"{{"offset":{offset},"records":{records},"bytes":{bytes}}}"#))?;
        }
        output.finish()?;
        Ok(Outcome::Done)
    }
}
