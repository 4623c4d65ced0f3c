//! Sums up a file or a lake.

use std::path::PathBuf;

use clap::Args;

use super::print;
use super::summary::Summary;
use crate::failure::{Failure, Outcome};
use crate::flags::Flags;
use crate::stdout::print_line;
use crate::words::counted;

#[derive(Args)]
pub(crate) struct Info {
    /// Files, folders, globs or URLs; - for standard input
    #[arg(required = true, value_name = "SOURCE")]
    locations: Vec<PathBuf>,
    /// Print one JSON object, with every list in full
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Info {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        let accepts_damage = self.flags.get("on_damage").is_some_and(|word| word.trim().eq_ignore_ascii_case("skip"));
        let flags = self.flags.or("on_damage", "skip").or("merge_schemas", true).or("partition_columns", true);
        let summary = Summary::of(&flags.source(&self.locations, None)?, flags.threads())?;
        print_line(if self.json { print::as_json(&summary)? } else { print::for_people(&summary) })?;
        match summary.problems.len() {
            0 => Ok(Outcome::Done),
            _ if accepts_damage => Ok(Outcome::DamageSkipped),
            count => Err(Failure::Failed(format!("found {}", counted(count, "problem")))),
        }
    }
}
