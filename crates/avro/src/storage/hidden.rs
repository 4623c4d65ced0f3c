//! The names that folders and wildcards leave out: writers' unfinished files, markers and checksums.

/// What Hadoop calls a file while it copies it.
const COPYING: &str = "._COPYING_";

/// What the command calls its output, and an export its next file, until it is whole.
fn is_draft(name: &str) -> bool {
    name.starts_with(".rangeio-") || (name.starts_with(".part-") && name.ends_with(".draft"))
}

/// The parts of a name that a location must spell out to match it.
#[derive(Clone, Copy, Default)]
pub(super) struct Hidden {
    whole: bool,
    first_sign: bool,
    /// Where an ending that hides the name starts.
    ending: Option<usize>,
}

impl Hidden {
    pub(super) const WHOLE: Self = Self { whole: true, first_sign: true, ending: None };

    pub(super) fn of(name: &str) -> Self {
        let is_data = name.contains('=') || name.ends_with(".avro");
        Self {
            whole: is_draft(name) || matches!(name, "." | ".."),
            first_sign: name.starts_with('.') || (name.starts_with('_') && !is_data),
            ending: name.strip_suffix(COPYING).map(str::len),
        }
    }

    pub(super) fn is_hidden(self) -> bool {
        self.whole || self.first_sign || self.ending.is_some()
    }

    /// Whether a wildcard may stand for the character at this offset.
    pub(super) fn allows_wildcard(self, offset: usize) -> bool {
        self.allows_empty_star(offset) && self.ending.is_none_or(|start| offset < start)
    }

    /// Whether a star may stand for nothing before this offset. The dot of `*.*` spells out no leading sign.
    pub(super) fn allows_empty_star(self, offset: usize) -> bool {
        !(self.whole || (self.first_sign && offset == 0))
    }
}
