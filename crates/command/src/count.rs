//! `rangeio count`

use clap::Args;

use crate::failure::{Failure, Outcome};
use crate::flags::{Flags, Input};
use crate::stdout::print_line;
use crate::watch::drain;

#[derive(Args)]
pub(crate) struct Count {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    flags: Flags,
}

impl Count {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        let source = self.input.source(&self.flags.or("columns", ""))?;
        let watched = drain(source.scan()?, &source)?;
        print_line(watched.records)?;
        Ok(watched.outcome())
    }
}
