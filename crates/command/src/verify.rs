//! `rangeio verify`

use clap::Args;

use crate::failure::{Failure, Outcome};
use crate::flags::{Flags, Input};
use crate::stdout::print_line;
use crate::watch::drain;

#[derive(Args)]
pub(crate) struct Verify {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    flags: Flags,
}

impl Verify {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        let accepts_damage = self.flags.get("on_damage").is_some();
        let source = self.input.source(&self.flags.or("on_damage", "skip"))?;
        let watched = drain(source.verify()?, &source)?;
        let (files, records, damaged) = (source.files()?.len(), watched.records, watched.damaged_ranges);
        print_line(format_args!(r#"{{"files":{files},"records":{records},"damaged_ranges":{damaged}}}"#))?;
        match damaged {
            1.. if !accepts_damage => {
                Err(Failure::Failed("found damage; convert --on-damage skip saves the rest".into()))
            }
            _ => Ok(watched.outcome()),
        }
    }
}
