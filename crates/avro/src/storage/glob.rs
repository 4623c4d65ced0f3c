//! A glob's text, as the steps that [`Pattern`](super::pattern::Pattern) follows.

use std::ops::RangeInclusive;
use std::str::Chars;

use crate::error::{Error, Result};

pub(super) const GLOB_SIGNS: [char; 4] = ['*', '?', '[', '{'];

/// Each leads to the next in the list, unless it says otherwise.
pub(super) enum Step {
    Sign(char),
    /// `[..]`, and `?` as the negation of nothing.
    Class {
        is_negated: bool,
        /// Each with whether it spells its character out.
        ranges: Vec<(RangeInclusive<char>, bool)>,
    },
    Star {
        crosses_folders: bool,
    },
    /// Leads to each of these steps.
    Fork(Vec<usize>),
    /// Stands before the two steps of `**/`, which may be passed over where a name starts.
    AnyFolders,
    End,
}

/// The folder before the first sign, with its slash, and the rest.
pub(super) fn split(glob: &str) -> (&str, &str) {
    let first_sign = glob.find(GLOB_SIGNS).unwrap_or(0);
    glob.split_at(glob[..first_sign].rfind('/').map_or(0, |slash| slash + 1))
}

pub(super) fn parse(text: &str) -> Result<Vec<Step>> {
    steps(text).map_err(|fault| Error::argument(format!("invalid glob {text:?}: {fault}")))
}

/// A `{` that is still open.
struct Choices {
    fork: usize,
    /// The step after each choice but the last.
    ends: Vec<usize>,
}

fn steps(text: &str) -> Result<Vec<Step>, &'static str> {
    let (mut steps, mut open, mut signs) = (Vec::new(), Vec::new(), text.chars());
    while let Some(sign) = signs.next() {
        let step = match (sign, open.last_mut()) {
            ('\\', _) => Step::Sign(signs.next().ok_or("it ends in a backslash")?),
            ('?', _) => Step::Class { is_negated: true, ranges: Vec::new() },
            ('[', _) => class(&mut signs)?,
            ('*', _) => {
                let crosses_folders = signs.as_str().starts_with('*');
                signs = signs.as_str().trim_start_matches('*').chars();
                // Any folder at all stands for its files.
                if crosses_folders && signs.as_str() == "/" {
                    signs.next();
                }
                steps.extend((crosses_folders && signs.as_str().starts_with('/')).then_some(Step::AnyFolders));
                Step::Star { crosses_folders }
            }
            ('{', _) => {
                open.push(Choices { fork: steps.len(), ends: Vec::new() });
                Step::Fork(Vec::new())
            }
            (',', Some(choices)) => {
                choices.ends.push(steps.len());
                Step::Fork(Vec::new())
            }
            ('}', _) => {
                let Choices { fork, ends } = open.pop().ok_or("a } has no {")?;
                steps[fork] = Step::Fork(ends.iter().chain([&fork]).map(|before| before + 1).collect());
                for end in ends {
                    steps[end] = Step::Fork(vec![steps.len()]);
                }
                continue;
            }
            _ => Step::Sign(sign),
        };
        steps.push(step);
    }
    steps.push(Step::End);
    if open.is_empty() { Ok(steps) } else { Err("a { has no }") }
}

/// What follows a `[`. A `]` in first place and a `-` at either end stand for themselves.
fn class(signs: &mut Chars) -> Result<Step, &'static str> {
    let is_negated = signs.as_str().starts_with(['!', '^']);
    if is_negated {
        signs.next();
    }
    let mut ranges = Vec::new();
    loop {
        if let Some((name, rest)) = signs.as_str().strip_prefix("[:").and_then(|text| text.split_once(":]")) {
            let is_member = named_class(name).ok_or("a [:name:] is not one of POSIX's")?;
            ranges.extend(('\0'..='\x7f').filter(is_member).map(|sign| (sign..=sign, false)));
            *signs = rest.chars();
            continue;
        }
        let first = signs.next().ok_or("a [ has no ]")?;
        if first == ']' && !ranges.is_empty() {
            return Ok(Step::Class { is_negated, ranges });
        }
        let is_range = signs.as_str().starts_with('-') && !signs.as_str().starts_with("-]");
        let last = if is_range { signs.nth(1).ok_or("a [ has no ]")? } else { first };
        if last < first {
            return Err("a range in [..] runs backwards");
        }
        ranges.push((first..=last, first == last));
    }
}

fn named_class(name: &str) -> Option<fn(&char) -> bool> {
    Some(match name {
        "alnum" => char::is_ascii_alphanumeric,
        "alpha" => char::is_ascii_alphabetic,
        "blank" => |sign| matches!(sign, ' ' | '\t'),
        "cntrl" => char::is_ascii_control,
        "digit" => char::is_ascii_digit,
        "graph" => char::is_ascii_graphic,
        "lower" => char::is_ascii_lowercase,
        "print" => |sign| !sign.is_ascii_control(),
        "punct" => char::is_ascii_punctuation,
        "space" => |sign| matches!(sign, ' ' | '\t'..='\r'),
        "upper" => char::is_ascii_uppercase,
        "xdigit" => char::is_ascii_hexdigit,
        _ => return None,
    })
}
