//! The rule for hidden names, applied to a file that another matcher found, such as one of Beam's file systems.

use super::glob::GLOB_SIGNS;
use super::hidden::Hidden;
use super::pattern::Pattern;
use super::{Address, Service};
use crate::error::{Error, Result};

/// Whether `path`, which was found for the file, folder or glob `location`, has a hidden name that is not spelled out.
pub fn leaves_out(location: &str, path: &str) -> Result<bool> {
    if Address::parse(location).is_some_and(|address| address.service == Service::Web && location.contains('?')) {
        return Ok(false);
    }
    let (given, found) = (Names::of(location)?, Names::of(path)?);
    let shared = given.names.iter().zip(&found.names).take_while(|(given, found)| given == found).count();
    // A store may respell a host or a folder, but it keeps their number.
    let spelled = if given.is_url { shared.max(given.plain) } else { shared };
    let unspelled = found.names.get(spelled..).unwrap_or_default();
    let mut hidden = unspelled.iter().filter(|name| Hidden::of(name).is_hidden()).peekable();
    if hidden.peek().is_none() {
        return Ok(false);
    }
    if spelled < given.plain {
        return Err(Error::argument(
            "the path is not below the location's folder, so the rule for hidden names cannot be applied",
        )
        .in_file(path));
    }
    let (glob, below) = (&given.names[given.plain..], found.names[given.plain..].join("/"));
    if let Some(pattern) = below_folder(&glob.join("/")) {
        if pattern.matches(&pattern.top(), &below) {
            return Ok(false);
        }
        let pattern = pattern.with_hidden_names();
        if pattern.matches(&pattern.top(), &below) {
            return Ok(true);
        }
    }
    // This is a folder, or the other matcher reads the glob in its own way. Any part of it may then spell a name out.
    let parts: Vec<_> = given.names.iter().skip(spelled).filter_map(|part| below_folder(part)).collect();
    Ok(hidden.any(|name| !parts.iter().any(|part| part.matches(&part.top(), name))))
}

fn below_folder(glob: &str) -> Option<Pattern> {
    Pattern::of_glob(glob).ok().map(|(_, pattern)| pattern)
}

/// A path from its root, without the differences in spelling that matchers make.
struct Names {
    /// A URL's first is its bucket or host.
    names: Vec<String>,
    /// How many come before the first with a glob sign.
    plain: usize,
    is_url: bool,
}

impl Names {
    fn of(text: &str) -> Result<Self> {
        let is_scheme = |text: &str| text.chars().all(|sign| sign.is_ascii_alphanumeric() || "+-.".contains(sign));
        let url = text.split_once(':').filter(|(scheme, rest)| is_scheme(scheme) && rest.starts_with('/'));
        let (host, path) = match url {
            Some((scheme, rest)) => {
                let rest = rest.strip_prefix("//").unwrap_or(rest);
                let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                match scheme {
                    "file" => (None, if host == "localhost" { path } else { rest }),
                    _ => (Some(host), path),
                }
            }
            None => (None, text.strip_prefix("file:").unwrap_or(text)),
        };
        let mut names: Vec<_> = host.into_iter().map(str::to_owned).collect();
        let mut plain = host.is_some_and(|host| host.contains(GLOB_SIGNS)).then_some(0);
        if host.is_none() && !path.starts_with('/') {
            let directory = std::env::current_dir().map_err(|error| Error::io(&error))?;
            names.extend(directory.iter().skip(1).map(|name| name.to_string_lossy().into_owned()));
        }
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." {
                names.pop();
                plain = plain.filter(|&plain| plain < names.len());
            } else {
                plain = plain.or(name.contains(GLOB_SIGNS).then_some(names.len()));
                names.push(name.to_owned());
            }
        }
        Ok(Self { plain: plain.unwrap_or(names.len()), names, is_url: host.is_some() })
    }
}
