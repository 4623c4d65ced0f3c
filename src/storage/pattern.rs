//! Which names below a folder a location stands for.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::FileInfo;
use crate::error::{Error, Result};

pub(super) const GLOB_SIGNS: [char; 4] = ['*', '?', '[', '{'];

pub(super) enum Pattern {
    /// Everything, except names that start with `.` or `_`.
    Folder,
    Glob(Box<Glob>),
}

pub(super) struct Glob {
    text: String,
    whole: GlobMatcher,
    /// The first components, as far as each stands for exactly one level.
    leading: Vec<GlobMatcher>,
}

impl Pattern {
    /// The folder before the first sign, with its slash, and the pattern for what is below it.
    pub(super) fn of_glob(glob: &str) -> Result<(&str, Self)> {
        let first_sign = glob.find(GLOB_SIGNS).unwrap_or(0);
        let (folder, text) = glob.split_at(glob[..first_sign].rfind('/').map_or(0, |slash| slash + 1));
        let compile = |text: &str| GlobBuilder::new(text).literal_separator(true).build();
        let whole = compile(text).map_err(|error| Error::argument(format!("invalid glob: {error}")))?;
        let leading = text
            .split('/')
            .map_while(|component| compile(component).ok().filter(|_| !component.contains("**")))
            .map(|component| component.compile_matcher())
            .collect();
        Ok((folder, Self::Glob(Box::new(Glob { text: text.to_owned(), whole: whole.compile_matcher(), leading }))))
    }

    pub(super) fn matches(&self, below: &Path) -> bool {
        match self {
            Self::Folder => below.iter().all(|name| !matches!(name.as_encoded_bytes().first(), Some(b'.' | b'_'))),
            Self::Glob(glob) => glob.whole.is_match(below),
        }
    }

    /// Whether anything inside the folder `below` may match.
    pub(super) fn enters(&self, below: &Path) -> bool {
        let Self::Glob(glob) = self else { return self.matches(below) };
        let has_depth = glob.text.contains("**") || below.iter().count() < glob.text.split('/').count();
        has_depth && below.iter().zip(&glob.leading).all(|(name, component)| component.is_match(name))
    }

    /// What all wanted names at `depth` start with, and whether matches may lie at any depth from there on.
    #[cfg(feature = "cloud")]
    pub(super) fn at_depth(&self, depth: usize) -> (&str, bool) {
        let Self::Glob(glob) = self else { return ("", true) };
        let component = glob.text.split('/').nth(depth).filter(|_| depth <= glob.leading.len()).unwrap_or_default();
        let plain = component.find(|sign| GLOB_SIGNS.contains(&sign) || sign == '\\').unwrap_or(component.len());
        (&component[..plain], depth >= glob.leading.len())
    }
}

/// What a location turned out to be.
pub(super) enum Found {
    /// The location is this file's own name.
    File(FileInfo),
    /// Files, and what to say if there are none.
    Files(Vec<FileInfo>, &'static str),
}

impl Found {
    pub(super) const NOTHING: Self = Self::Files(Vec::new(), "no such file or folder");

    pub(super) fn in_folder(files: Vec<FileInfo>) -> Self {
        Self::Files(files, "the folder holds no data files")
    }

    pub(super) fn by_glob(files: Vec<FileInfo>, matches_folder: bool) -> Self {
        let only_folders = "no file matches, only folders; end the glob in /*.avro for the files in them";
        Self::Files(files, if matches_folder { only_folders } else { "no file matches" })
    }
}
