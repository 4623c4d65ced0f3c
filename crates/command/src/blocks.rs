//! `rangeio blocks`

use std::path::PathBuf;

use clap::Args;
use rangeio_avro::BlockInfo;

use crate::failure::{Failure, Outcome, tell};
use crate::flags::{Flags, Part};
use crate::stdout::Output;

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
        let (mut blocks, mut outcome) = (self.flags.source(&[self.file], self.part.range)?.blocks()?, Outcome::Done);
        while let Some(block) = blocks.next() {
            match block {
                Ok(BlockInfo { offset, records, bytes, .. }) => {
                    output.line(format_args!(r#"{{"offset":{offset},"records":{records},"bytes":{bytes}}}"#))?;
                }
                Err(error) => {
                    tell(blocks.skip_damage()?.ok_or(error)?);
                    outcome = Outcome::DamageSkipped;
                }
            }
        }
        output.finish()?;
        Ok(outcome)
    }
}
