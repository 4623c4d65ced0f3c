//! The arguments that commands share: every option as a flag, and the files to read.

use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use rangeio_avro::{ErrorKind, OptionInfo, Options, Source, UNBOUNDED};

use crate::failure::Failure;

/// More would only cost memory.
const MAX_THREADS: usize = 512;

/// A choice of the library's options that a command offers.
pub(crate) trait Offer {
    fn options() -> impl Iterator<Item = &'static OptionInfo>;

    /// Whether `-h` lists the option, and not only `--help`.
    fn is_common(option: &OptionInfo) -> bool;
}

pub(crate) struct SourceOptions;

impl Offer for SourceOptions {
    fn options() -> impl Iterator<Item = &'static OptionInfo> {
        Options::all().iter()
    }

    fn is_common(option: &OptionInfo) -> bool {
        option.heading == "Reading"
    }
}

/// The options that were given, in the library's own keys.
pub(crate) struct Flags<T = SourceOptions>(Vec<(&'static str, String)>, PhantomData<T>);

impl Default for Flags {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

fn flag(option: &OptionInfo) -> Arg {
    let flag = Arg::new(option.key).long(option.key.replace('_', "-")).help_heading(option.heading).help(option.help);
    match (option.key, option.form) {
        ("schema", _) => {
            flag.value_name("FILE").help(option.help.replacen(" [", ", as JSON or in an Avro file's header [", 1))
        }
        ("writer_schemas", _) => flag.value_name(option.form).action(ArgAction::Append),
        (_, "true|false") => {
            flag.num_args(0..=1).require_equals(true).default_missing_value("true").value_name(option.form)
        }
        _ => flag.value_name(option.form),
    }
}

impl<T: Offer> Args for Flags<T> {
    fn augment_args(command: Command) -> Command {
        command.args(T::options().map(|option| flag(option).hide_short_help(!T::is_common(option))))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: Offer> FromArgMatches for Flags<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &'static OptionInfo| {
            matches.get_many::<String>(option.key).into_iter().flatten().map(|value| (option.key, value.clone()))
        };
        Ok(Self(T::options().flat_map(given).collect(), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl<T> Flags<T> {
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(key, value)| (*key, value.as_str()))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|given| given.0 == key).map(|given| given.1.as_str())
    }

    pub(crate) fn is_true(&self, key: &str) -> bool {
        self.get(key).and_then(rangeio_avro::internal::table::boolean) == Some(true)
    }

    /// Sets an option unless it was given.
    pub(crate) fn or(mut self, key: &'static str, value: impl ToString) -> Self {
        if self.get(key).is_none() {
            self.0.push((key, value.to_string()));
        }
        self
    }

    pub(crate) fn threads(&self) -> usize {
        let given = self.get("threads").and_then(|text| text.trim().parse().ok());
        given.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from).min(MAX_THREADS)
    }

    /// All but the schema, which may be in a pipe or in a store itself.
    pub(crate) fn store_options(&self) -> Result<Options, Failure> {
        self.given().filter(|(key, _)| *key != "schema").try_fold(Options::new(), with_option)
    }

    fn options(&self) -> Result<Options, Failure> {
        let options = self.store_options()?;
        let Some(path) = self.get("schema") else { return Ok(options) };
        let schema = read_schema(path, &options)?;
        with_option(options, ("schema", &schema))
    }

    pub(crate) fn source(&self, locations: &[PathBuf], range: Option<Range<u64>>) -> Result<Source, Failure> {
        let options = self.options()?;
        let made = match (locations.iter().any(|location| location == Path::new("-")), locations.len()) {
            (true, 1) => Source::from_stream("standard input", std::io::stdin(), &options),
            (true, _) => return Err(Failure::Usage("standard input (-) must be the only source".into())),
            (false, _) => Source::from_locations(locations, &options),
        };
        let narrowed = made.and_then(|source| range.map_or(Ok(source.clone()), |range| source.with_range(range)));
        // Nothing but the schema has been read yet. A URL is not repeated, since it may hold a secret.
        narrowed.map_err(|error| match (error.kind(), self.get("schema")) {
            (ErrorKind::InvalidSchema, Some(path)) if !path.contains("://") => {
                Failure::Failed(format!("{path}: {error}"))
            }
            (ErrorKind::InvalidArgument, _) => Failure::Usage(error.to_string()),
            _ => error.into(),
        })
    }
}

/// The schema that `--schema` names. `options` give an object store's credentials and the limit on its size.
pub(crate) fn read_schema(path: &str, options: &Options) -> Result<String, Failure> {
    let schema = rangeio_avro::internal::read_schema(path, options);
    schema.map_err(|error| Failure::Failed(format!("cannot read the schema file {error}")))
}

fn with_option(options: Options, (key, value): (&str, &str)) -> Result<Options, Failure> {
    options.with(key, value).map_err(|error| Failure::Usage(error.to_string()))
}

/// Files to read, or a range of one.
#[derive(Args)]
pub(crate) struct Input {
    /// Files, folders, globs or URLs; - for standard input
    #[arg(required = true, value_name = "SOURCE")]
    pub(crate) locations: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) part: Part,
}

#[derive(Args)]
pub(crate) struct Part {
    /// Only the blocks that start in this byte range of one file; either side may be left out
    #[arg(long, value_name = "START:END", value_parser = parse_range)]
    pub(crate) range: Option<Range<u64>>,
}

impl Input {
    pub(crate) fn source(&self, flags: &Flags) -> Result<Source, Failure> {
        flags.source(&self.locations, self.part.range.clone())
    }
}

pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    parse_size::parse_size(text.trim()).map_err(|_| format!("{text:?} is not a size such as 65536 or 64MiB"))
}

fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let (start, end) = text.split_once(':').ok_or("expected START:END, such as 0:64MiB")?;
    let side = |text: &str, default: u64| if text.is_empty() { Ok(default) } else { parse_size(text) };
    match (side(start, 0)?, side(end, UNBOUNDED)?) {
        (start, end) if start > end => Err("the range starts after its end".into()),
        (start, end) => Ok(start..end),
    }
}
