//! Which names below a folder a location stands for.
//!
//! A glob is followed along all its ways at once, so no pattern takes more than its length for each character. It is
//! no regular expression, because a [hidden name](super::hidden) matches only by a way that spells it out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::FileInfo;
use super::glob::{self, Step};
use super::hidden::Hidden;
use crate::error::Result;

pub(super) struct Pattern {
    steps: Vec<Step>,
    /// The glob starts with a sign, so a choice that starts with a slash is an absolute path.
    may_be_absolute: bool,
    hides: bool,
}

/// The steps that the names in one folder may start at, in order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place(Vec<usize>);

impl Pattern {
    /// All that is in a folder, at any depth.
    pub(super) fn of_folder() -> Self {
        Self { steps: vec![Step::Star { crosses_folders: true }, Step::End], may_be_absolute: false, hides: true }
    }

    /// The folder before the first sign, with its slash, and the pattern for what is below it.
    pub(super) fn of_glob(glob: &str) -> Result<(&str, Self)> {
        let (folder, text) = glob::split(glob);
        Ok((folder, Self { steps: glob::parse(text)?, may_be_absolute: folder.is_empty(), hides: true }))
    }

    pub(super) fn with_hidden_names(self) -> Self {
        Self { hides: false, ..self }
    }

    pub(super) fn top(&self) -> Place {
        self.place(vec![0], !self.may_be_absolute)
    }

    /// Whether the pattern matches `path`, which starts in the folder at `place`.
    pub(super) fn matches(&self, place: &Place, path: &str) -> bool {
        let ends = |place: &Place, name| self.follow(place, name, self.hidden(name)).contains(&(self.steps.len() - 1));
        match path.rsplit_once('/') {
            Some((folders, name)) => self.enter(place, folders).is_some_and(|place| ends(&place, name)),
            None => ends(place, path),
        }
    }

    /// The place inside the folder `path`, if anything there may match.
    pub(super) fn enter(&self, place: &Place, path: &str) -> Option<Place> {
        path.split('/').try_fold(place.clone(), |place, name| self.cross(self.follow(&place, name, self.hidden(name))))
    }

    /// The start of `path` up to a name that the pattern would take if it were not hidden. A folder's ends in a slash.
    pub(super) fn hidden_start<'p>(&self, place: &Place, path: &'p str) -> Option<&'p str> {
        let (mut place, mut end) = (place.clone(), 0);
        if !path.split('/').any(|name| self.hidden(name).is_hidden()) {
            return None;
        }
        for step in path.split_inclusive('/') {
            end += step.len();
            let name = step.trim_end_matches('/');
            let ways = self.follow(&place, name, Hidden::default());
            if name == step {
                return ways.contains(&(self.steps.len() - 1)).then_some(path);
            }
            self.cross(ways)?;
            let Some(inside) = self.enter(&place, name) else { return Some(&path[..end]) };
            place = inside;
        }
        None
    }

    /// As [`Self::enter`], for a name that no listing holds and no wildcard stands for, such as `..`.
    pub(super) fn enter_spelled(&self, place: &Place, name: &str) -> Option<Place> {
        self.cross(self.follow(place, name, Hidden::WHOLE))
    }

    /// What all wanted names at `place` start with, and whether a `**` in them may match at any depth.
    #[cfg(feature = "cloud")]
    pub(super) fn lead(&self, place: &Place) -> (String, bool) {
        let (mut lead, mut ways) = (String::new(), self.spread(place.0.clone(), true));
        let sign = |at: &usize| if let Step::Sign(sign) = self.steps[*at] { Some(sign) } else { None };
        while let Some(first) = ways.first().and_then(sign).filter(|&first| first != '/')
            && ways.iter().all(|at| sign(at) == Some(first))
        {
            lead.push(first);
            ways = self.spread(ways.iter().map(|at| at + 1).collect(), true);
        }
        let in_name = self.reach(ways, |at, step, next| match step {
            Step::Sign('/') | Step::End => {}
            _ => next.push(at + 1),
        });
        (lead, in_name.iter().any(|&at| matches!(self.steps[at], Step::Star { crosses_folders: true })))
    }

    fn hidden(&self, name: &str) -> Hidden {
        if self.hides { Hidden::of(name) } else { Hidden::default() }
    }

    /// The steps that may come after `name`.
    fn follow(&self, place: &Place, name: &str, hidden: Hidden) -> Vec<usize> {
        let mut ways = place.0.clone();
        for (offset, sign) in name.char_indices() {
            let is_free = hidden.allows_wildcard(offset);
            if is_free && self.only_a_star_takes(&ways, sign) {
                continue;
            }
            ways = self.spread(ways, hidden.allows_empty_star(offset));
            ways.retain_mut(|at| {
                let (fits, next) = match &self.steps[*at] {
                    Step::Sign(wanted) => (*wanted == sign, *at + 1),
                    Step::Star { .. } => (is_free, *at),
                    Step::Class { is_negated, ranges } => {
                        let is_spelled = !is_negated && ranges.contains(&(sign..=sign, true));
                        let is_inside = ranges.iter().any(|(range, _)| range.contains(&sign));
                        (is_spelled || (is_free && is_inside != *is_negated), *at + 1)
                    }
                    _ => (false, *at),
                };
                *at = next;
                fits
            });
            if ways.is_empty() {
                break;
            }
        }
        let stars_may_follow = hidden.allows_empty_star(name.len());
        ways = self.spread(ways, stars_may_follow);
        ways.retain(|&at| stars_may_follow || !matches!(self.steps[at], Step::Star { .. }));
        ways
    }

    /// Most characters go by like this, and change nothing.
    fn only_a_star_takes(&self, ways: &[usize], sign: char) -> bool {
        let &[at] = ways else { return false };
        match self.steps[at..] {
            [Step::Star { .. }, Step::Sign(next), ..] => next != sign,
            [Step::Star { .. }, Step::End] => true,
            _ => false,
        }
    }

    /// Goes over the slash after a folder's name.
    fn cross(&self, ways: Vec<usize>) -> Option<Place> {
        let after = |at: usize| match self.steps[at] {
            Step::Sign('/') => Some(at + 1),
            Step::Star { crosses_folders: true } => Some(at),
            _ => None,
        };
        let mut place = self.place(ways.into_iter().filter_map(after).collect(), true);
        place.0.retain(|&at| !matches!(self.steps[at], Step::End));
        (!place.0.is_empty()).then_some(place)
    }

    /// Where a name starts, `**/` may stand for no folder, and a second slash, as in `a/{,b}/c`, means nothing.
    fn place(&self, ways: Vec<usize>, skips_slashes: bool) -> Place {
        Place(self.reach(ways, |at, step, next| match step {
            Step::AnyFolders => next.extend([at + 1, at + 3]),
            Step::Sign('/') if skips_slashes => next.push(at + 1),
            _ => {}
        }))
    }

    /// Adds the steps that follow without a character.
    fn spread(&self, ways: Vec<usize>, stars_may_be_empty: bool) -> Vec<usize> {
        self.reach(ways, |at, step, next| match step {
            Step::AnyFolders => next.push(at + 1),
            Step::Star { .. } if stars_may_be_empty => next.push(at + 1),
            _ => {}
        })
    }

    /// All that forks and `more` lead to from `ways`, in order, without the steps that only lead on.
    fn reach(&self, ways: Vec<usize>, more: impl Fn(usize, &Step, &mut Waiting)) -> Vec<usize> {
        let (mut reached, mut last, mut waiting) = (Vec::new(), None, Waiting::default());
        waiting.extend(ways);
        // Every step leads forward, so with the lowest first its repeats come together.
        while let Some(Reverse(at)) = waiting.0.pop() {
            match &self.steps[at] {
                _ if last.replace(at) == Some(at) => {}
                Step::Fork(ways) => waiting.extend(ways.iter().copied()),
                step => {
                    more(at, step, &mut waiting);
                    reached.extend((!matches!(step, Step::AnyFolders)).then_some(at));
                }
            }
        }
        reached
    }
}

#[derive(Default)]
struct Waiting(BinaryHeap<Reverse<usize>>);

impl Waiting {
    fn push(&mut self, at: usize) {
        self.0.push(Reverse(at));
    }

    fn extend(&mut self, ways: impl IntoIterator<Item = usize>) {
        self.0.extend(ways.into_iter().map(Reverse));
    }
}

/// What a pattern matched below its folder.
#[derive(Default)]
pub(super) struct Listed {
    pub(super) files: Vec<FileInfo>,
    pub(super) matches_folder: bool,
    /// The hidden files and folders that would have counted otherwise.
    pub(super) left_out: Vec<String>,
}

/// What a location turned out to be.
pub(super) enum Found {
    /// The location is this file's own name.
    File(FileInfo),
    /// Files, and what to say if there are none.
    Files(Listed, &'static str),
}

impl Found {
    pub(super) const NOTHING: Self = Self::Files(
        Listed { files: Vec::new(), matches_folder: false, left_out: Vec::new() },
        "no such file or folder",
    );

    pub(super) fn in_folder(listed: Listed) -> Self {
        Self::Files(listed, "the folder holds no data files")
    }

    pub(super) fn by_glob(listed: Listed) -> Self {
        let only_folders = "no file matches, only folders; end the glob in /*.avro for the files in them";
        let absence = if listed.matches_folder { only_folders } else { "no file matches" };
        Self::Files(listed, absence)
    }
}
