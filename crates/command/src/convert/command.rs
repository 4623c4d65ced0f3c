//! Converts a source into one file, or into a folder.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::ProgressBar;
use rangeio_avro::internal::{DraftFolder, first_within, would_match};
use rangeio_avro::{Codec, Source};

use super::partitions::{Partition, partitions};
use crate::failure::{Failure, Outcome, tell};
use crate::flags::{Flags, Input, parse_size};
use crate::output::{self, Defaults, Format, OutputFlags, Parts, Settings, Totals, Transfer};
use crate::parallel::{self, REMOTE_THREADS};
use crate::signals::discard_when_stopped;
use crate::watch::progress_bar;
use crate::words::{counted, size};

#[derive(Args)]
pub(crate) struct Convert {
    #[command(flatten)]
    input: Input,
    /// A file, or a folder if it ends in /; local or a URL. It appears only if the run succeeds
    #[arg(short, long, value_name = "DESTINATION")]
    output: PathBuf,
    /// The size at which a folder's files are cut [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    file_size: Option<u64>,
    /// Replace all that the folder holds
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    writing: OutputFlags,
    #[command(flatten)]
    flags: Flags,
}

const FILE_SIZE: u64 = 256 << 20;
/// A partition below this is too little work for several threads, so several of them are converted at once.
const SMALL_PARTITION: u64 = 8 << 20;

impl Convert {
    pub(crate) fn run(mut self) -> Result<Outcome, Failure> {
        let names_partitions = self.flags.get("partition_columns").is_some();
        let merges = self.flags.get("schema").is_none();
        self.flags = self.flags.or("merge_schemas", merges).or("partition_columns", true);
        let (source, shown) = (self.input.source(&self.flags)?, self.output.to_string_lossy());
        let is_bucket = shown.split_once("://").is_some_and(|(_, rest)| !rest.contains(['/', '?']));
        let mut totals = match shown.ends_with('/') || is_bucket || self.output.is_dir() {
            // The folders hold those values, and readers take a column that is also in the files for a conflict.
            true if !names_partitions => self.to_folder(&source.adding_no_partition_columns()),
            true => self.to_folder(&source),
            false => self.to_file(&source),
        }?;
        let outcome = totals.report();
        let (files, rows) = (counted(totals.files, "file"), counted(totals.rows, "row"));
        tell(format_args!("wrote {files}, {rows}, {}", size(totals.bytes)));
        Ok(outcome)
    }

    fn to_file(&self, source: &Source) -> Result<Totals, Failure> {
        if self.file_size.is_some() {
            return Err(Failure::Usage("--file-size is for a folder; end the output in /".into()));
        }
        let path = Some(&*self.output).filter(|path| path.as_os_str() != "-");
        let settings = &self.writing.settings(path, &Defaults { format: None, parquet_codec: Codec::Zstandard })?;
        let parts = Parts::single(path, source, self.flags.get("schema"), &self.flags.store_options()?)?;
        path.iter().try_for_each(|path| self.refuse_within_input(self.locations(), &path.to_string_lossy()))?;
        let bar = &if parts.is_terminal() { ProgressBar::hidden() } else { progress_bar(source)? };
        let source = &source.pin_schema()?;
        output::write(&Transfer { source, settings, bar, threads: self.flags.threads(), limit: None }, parts)
    }

    fn to_folder(&self, source: &Source) -> Result<Totals, Failure> {
        let defaults = Defaults { format: Some(Format::Avro), parquet_codec: Codec::Zstandard };
        let mut settings = self.writing.settings(None, &defaults)?;
        settings.is_arrow_file = true;
        if settings.format == Format::Table || self.file_size == Some(0) {
            return Err(Failure::Usage("a folder takes a --file-size above 0, and any --format but table".into()));
        }
        let output = self.output.to_str().ok_or_else(|| Failure::Usage("the output's name is not UTF-8".into()))?;
        let (output, extension) = (format!("{}/", output.trim_end_matches('/')), settings.format.extension());
        let (files, schema) = (source.files()?, self.flags.get("schema"));
        let piped = self.input.locations.contains(&"-".into()).then_some("/dev/stdin");
        if let Some(input) = first_within(&output, files.iter().map(|file| &*file.path).chain(schema).chain(piped)) {
            return Err(Failure::Usage(format!("the output {output} overlaps the input: it holds {input}")));
        }
        let (partitions, part) =
            (partitions(files, &output)?, |folder: &str| format!("{output}{folder}part-00000.{extension}"));
        self.refuse_within_input(self.locations(), &part(""))?;
        // Only a glob can tell one partition from another.
        let globs = Vec::from_iter(self.locations().filter(|location| location.contains(['*', '?', '[', '{'])));
        partitions.iter().try_for_each(|one| self.refuse_within_input(globs.iter().copied(), &part(&one.folder)))?;
        let folder = DraftFolder::new(Path::new(&output), extension, self.overwrite, &self.flags.store_options()?);
        let folder = folder.map_err(Failure::of_output)?;
        discard_when_stopped(folder.discarder())?;
        let is_remote = output.contains("://") || files.iter().any(|file| file.path.contains("://"));
        let totals = self.fill(&folder, &source.pin_schema()?, &settings, partitions, is_remote)?;
        folder.publish().map_err(Failure::of_output).map(|()| totals)
    }

    fn fill(
        &self,
        folder: &DraftFolder,
        source: &Source,
        settings: &Settings,
        partitions: Vec<Partition>,
        is_remote: bool,
    ) -> Result<Totals, Failure> {
        let (bar, threads) = (&progress_bar(source)?, self.flags.threads());
        let convert = |partition: &Partition, threads: usize| {
            let source = &source.subset(&partition.files)?.with_threads(threads);
            let parts = Parts::in_folder(folder, &partition.folder, self.file_size.unwrap_or(FILE_SIZE));
            output::write(&Transfer { source, settings, bar, threads, limit: None }, parts)
        };
        let (small, large): (Vec<_>, _) = partitions.into_iter().partition(|one| one.bytes < SMALL_PARTITION);
        let at_once =
            if is_remote && self.flags.get("threads").is_none() { threads.max(REMOTE_THREADS) } else { threads };
        let share = (threads / small.len().max(1)).max(1);
        let small = parallel::each(at_once, &small, |partition| convert(partition, share))?;
        let large = parallel::each(1, &large, |partition| convert(partition, threads))?;
        Ok(small.into_iter().chain(large).fold(Totals::default(), |sum, one| sum + one))
    }

    fn locations(&self) -> impl Iterator<Item = &str> {
        self.input.locations.iter().filter_map(|location| location.to_str()).filter(|location| *location != "-")
    }

    /// The next read of the input would take in the output.
    fn refuse_within_input<'a>(&self, mut locations: impl Iterator<Item = &'a str>, file: &str) -> Result<(), Failure> {
        match locations.find(|location| would_match(location, file)) {
            Some(location) => Err(Failure::Usage(format!(
                "the output {} overlaps the input {location}; write it somewhere else",
                self.output.display()
            ))),
            None => Ok(()),
        }
    }
}
