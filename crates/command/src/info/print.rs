//! A summary as text for a person, or as JSON.

use std::collections::BTreeMap;

use console::{Alignment, measure_text_width, pad_str, truncate_str};
use indicatif::HumanCount;
use rangeio_avro::internal::{OutlineEntry, PartitionType};

use super::summary::{PartitionColumn, Summary};
use crate::failure::Failure;
use crate::words::{counted, printable, size, some_of};

/// `--json` has all.
const MAX_NAMES: usize = 5;
const MAX_LINES: usize = 20;
const MAX_NAME_WIDTH: usize = 40;
const MAX_TYPE_WIDTH: usize = 100;

pub(super) fn as_json(summary: &Summary) -> Result<String, Failure> {
    let rest = serde_json::to_string(summary).map_err(|error| Failure::Failed(error.to_string()))?;
    // The schema is JSON already, and may be nested deeper than a value can be.
    Ok(format!(r#"{},"schema":{}}}"#, &rest[..rest.len() - 1], summary.schemas.text.as_deref().unwrap_or("null")))
}

pub(super) fn for_people(summary: &Summary) -> String {
    let Summary { files, bytes, records, blocks, codecs, metadata_keys, partitions, schemas, left_out, problems } =
        summary;
    let facts = [
        ("Files", HumanCount(*files as u64).to_string()),
        ("Size", size(*bytes)),
        ("Records", HumanCount(*records).to_string()),
        ("Blocks", HumanCount(*blocks).to_string()),
        ("Codecs", with_files(codecs, *files)),
        ("Metadata", with_files(metadata_keys, *files)),
        ("Left out", some_of(left_out, MAX_NAMES)),
    ];
    let facts = facts.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name:10}{value}"));
    let mut lines: Vec<String> = facts.collect();
    let mut section = |title: String, body: Vec<String>| {
        if !body.is_empty() {
            lines.extend([String::new(), title].into_iter().chain(body.iter().map(|line| format!("  {line}"))));
        }
    };
    let title = match (schemas.versions.len(), &schemas.merge_error) {
        (1, _) => "Schema".to_owned(),
        (count, None) => format!("Schema, merged from {}", counted(count, "version")),
        (_, Some(_)) => "Schema, version 1".to_owned(),
    };
    section(title, tree(&schemas.outline));
    section("Partitions".to_owned(), aligned(partitions.iter().map(partition).collect()));
    for (number, version) in (1..=MAX_LINES).zip(&schemas.versions).filter(|_| schemas.versions.len() > 1) {
        let title = format!("Version {number}, in {}", counted(version.files.len(), "file"));
        section(title, [vec![some_of(&version.files, MAX_NAMES)], first_lines(&version.differences)].concat());
    }
    let unshown =
        schemas.versions.len().checked_sub(MAX_LINES + 1).map(|more| format!("--json lists {} more", more + 1));
    section("Further versions".to_owned(), unshown.into_iter().collect());
    section("Not merged".to_owned(), schemas.merge_error.iter().cloned().collect());
    section("Problems".to_owned(), first_lines(problems));
    Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
}

fn with_files(counts: &BTreeMap<String, usize>, files: usize) -> String {
    let shown = |(name, &count): (&String, _)| match count == files {
        true => name.clone(),
        false => format!("{name} ({})", counted(count, "file")),
    };
    some_of(&Vec::from_iter(counts.iter().map(shown)), MAX_LINES)
}

fn first_lines(lines: &[String]) -> Vec<String> {
    let more = (lines.len() > MAX_LINES).then(|| format!("and {} more, which --json lists", lines.len() - MAX_LINES));
    lines.iter().take(MAX_LINES).cloned().chain(more).collect()
}

fn tree(outline: &[OutlineEntry]) -> Vec<String> {
    let line = |OutlineEntry { path, type_ }: &OutlineEntry| {
        (format!("{}{}", "  ".repeat(path.len() - 1), path[path.len() - 1]), type_.clone())
    };
    aligned(outline.iter().map(line).collect())
}

fn partition(PartitionColumn { name, type_, values }: &PartitionColumn) -> (String, String) {
    let type_ = match type_ {
        PartitionType::Long => "long",
        PartitionType::Date => "date",
        PartitionType::String => "string",
    };
    let texts = Vec::from_iter(values.iter().flatten().map(String::as_str));
    let mut shown = match texts[..] {
        [first, _, _, _, .., last] => vec![format!("{first} to {last}")],
        _ => texts.iter().map(|text| (*text).to_owned()).collect(),
    };
    shown.extend(values.contains(&None).then(|| "NULL".to_owned()));
    (name.clone(), format!("{type_}, {}: {}", counted(values.len(), "value"), shown.join(", ")))
}

fn aligned(pairs: Vec<(String, String)>) -> Vec<String> {
    let width =
        pairs.iter().map(|(name, _)| measure_text_width(&printable(name))).max().unwrap_or(0).min(MAX_NAME_WIDTH);
    let line = |(name, text): &(String, String)| {
        let (name, text) = (printable(name), printable(text));
        format!("{}  {}", pad_str(&name, width, Alignment::Left, None), truncate_str(&text, MAX_TYPE_WIDTH, "…"))
    };
    pairs.iter().map(line).collect()
}
