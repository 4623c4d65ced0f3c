//! The schemas of a source's files, and how they differ.

use std::collections::{HashMap, HashSet};

use rangeio_avro::Source;
use rangeio_avro::internal::OutlineEntry;
use serde::Serialize;

use crate::failure::Failure;

#[derive(Default, Serialize)]
pub(super) struct Schemas {
    /// The merged one as JSON text, or else the first.
    #[serde(skip)]
    pub(super) text: Option<String>,
    #[serde(skip)]
    pub(super) outline: Vec<OutlineEntry>,
    pub(super) merge_error: Option<String>,
    #[serde(rename = "schemas")]
    pub(super) versions: Vec<Version>,
}

#[derive(Serialize)]
pub(super) struct Version {
    pub(super) files: Vec<String>,
    /// From the first version.
    pub(super) differences: Vec<String>,
}

impl Schemas {
    /// `by_text` has the indices of the files with each text. One that is no schema is added to `problems`.
    pub(super) fn of(
        source: &Source,
        by_text: HashMap<String, Vec<usize>>,
        problems: &mut Vec<String>,
    ) -> Result<Self, Failure> {
        let (files, mut by_form) = (source.files()?, HashMap::<String, Vec<usize>>::new());
        for (text, indices) in by_text {
            match source.reprinted(&text) {
                Ok(form) => by_form.entry(form).or_default().extend(indices),
                Err(error) => problems.extend(indices.iter().map(|&index| format!("{}: {error}", files[index].path))),
            }
        }
        by_form.values_mut().for_each(|indices| indices.sort_unstable());
        let mut forms = Vec::from_iter(by_form);
        forms.sort_by_key(|(_, indices)| indices[0]);
        let Some((first, _)) = forms.first() else { return Ok(Self::default()) };
        let (base, mut versions) = (source.outline_of(first)?, Vec::new());
        for (form, indices) in &forms {
            let differences = if form == first { Vec::new() } else { differences(&base, &source.outline_of(form)?) };
            versions
                .push(Version { files: indices.iter().map(|&index| files[index].path.clone()).collect(), differences });
        }
        let examples = source.subset(&Vec::from_iter(forms.iter().map(|(_, indices)| indices[0])))?;
        let (text, merge_error) = match examples.adding_no_partition_columns().avro_schema() {
            Ok(merged) => (merged, None),
            Err(error) => (first.clone(), Some(error.to_string())),
        };
        Ok(Self { outline: source.outline_of(&text)?, text: Some(text), merge_error, versions })
    }
}

fn differences(base: &[OutlineEntry], other: &[OutlineEntry]) -> Vec<String> {
    fn by_path(entries: &[OutlineEntry]) -> HashMap<&[String], &str> {
        entries.iter().map(|entry| (&entry.path[..], &*entry.type_)).collect()
    }
    let (had, has) = (by_path(base), by_path(other));
    let shared: HashSet<&[String]> =
        had.keys().filter(|path| has.contains_key(*path)).copied().chain([&[][..]]).collect();
    // What is inside a field that comes or goes is no news.
    let is_news = |entry: &&OutlineEntry| shared.contains(&entry.path[..entry.path.len() - 1]);
    let changes = other.iter().filter(is_news).filter_map(|OutlineEntry { path, type_ }| match had.get(&path[..]) {
        None => Some(format!("adds {}: {type_}", path.join("."))),
        Some(earlier) => (earlier != type_).then(|| format!("changes {} from {earlier} to {type_}", path.join("."))),
    });
    let lacking = base.iter().filter(is_news).filter(|entry| !has.contains_key(&entry.path[..]));
    let mut all = Vec::from_iter(changes.chain(lacking.map(|entry| format!("lacks {}", entry.path.join(".")))));
    if all.is_empty() {
        let how =
            if base == other { "names, defaults, the order of branches or attributes" } else { "the order of fields" };
        all.push(format!("differs only in {how}"));
    }
    all
}
