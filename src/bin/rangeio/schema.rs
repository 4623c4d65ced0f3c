//! `rangeio schema`

use std::path::PathBuf;

use clap::Args;

use crate::failure::{Failure, Outcome};
use crate::flags::Flags;
use crate::output::print_line;

#[derive(Args)]
pub(crate) struct Schema {
    /// Files, folders or globs; - for standard input
    #[arg(required = true, value_name = "SOURCE")]
    locations: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Schema {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        print_line(self.flags.source(&self.locations, None)?.avro_schema()?)?;
        Ok(Outcome::Done)
    }
}
