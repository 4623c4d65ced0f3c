//! What the headers and the heads of the blocks say about a source's files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Mutex;

use rangeio_avro::internal::{PartitionType, UNKNOWN_SIZE, lock, partition_folders};
use rangeio_avro::{Codec, Error, ErrorKind, FileInfo, Source};
use serde::Serialize;

use super::schemas::Schemas;
use crate::failure::Failure;
use crate::parallel::{self, REMOTE_THREADS};
use crate::watch::progress_bar;

#[derive(Default, Serialize)]
pub(super) struct Summary {
    pub(super) files: usize,
    pub(super) bytes: u64,
    pub(super) records: u64,
    pub(super) blocks: u64,
    /// These two with their numbers of files.
    pub(super) codecs: BTreeMap<String, usize>,
    pub(super) metadata_keys: BTreeMap<String, usize>,
    pub(super) partitions: Vec<PartitionColumn>,
    #[serde(flatten)]
    pub(super) schemas: Schemas,
    pub(super) left_out: Vec<String>,
    pub(super) problems: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct PartitionColumn {
    pub(super) name: String,
    #[serde(rename = "type")]
    pub(super) type_: PartitionType,
    /// In order, with any null first.
    pub(super) values: Vec<Option<String>>,
}

/// The summary so far, and for each schema's text the indices of its files.
type Found = Mutex<(Summary, HashMap<String, Vec<usize>>)>;

impl Summary {
    pub(super) fn of(source: &Source, threads: usize) -> Result<Self, Failure> {
        let (files, found, bar) = (source.files()?, Found::default(), progress_bar(source)?);
        let threads = if files.iter().any(|file| file.path.contains("://")) { REMOTE_THREADS } else { threads };
        let problems = parallel::each(threads, &Vec::from_iter(0..files.len()), |&index| {
            let mut problems = Vec::new();
            match add_file(source, index, &found, &mut problems) {
                // An empty file in a folder has no records, and one that is named alone is an error.
                Err(_) if files[index].size == 0 && files.len() > 1 => {}
                Err(error) if files.len() > 1 && is_fault_of_file(&error) => problems.push(error.to_string()),
                other => other?,
            }
            bar.inc(files[index].size);
            Ok(problems)
        })?;
        let (mut summary, by_text) = std::mem::take(&mut *lock(&found));
        summary.problems = problems.concat();
        summary.schemas = Schemas::of(source, by_text, &mut summary.problems)?;
        summary.bytes += files.iter().map(|file| file.size).filter(|&size| size != UNKNOWN_SIZE).sum::<u64>();
        let (partitions, left_out) = (partition_columns(source, files)?, source.names_left_out()?.to_vec());
        Ok(Self { files: files.len(), partitions, left_out, ..summary })
    }
}

fn is_fault_of_file(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::NotAvro | ErrorKind::Damaged | ErrorKind::Limit)
}

fn add_file(source: &Source, index: usize, found: &Found, problems: &mut Vec<String>) -> rangeio_avro::Result<()> {
    let (file, mut blocks) = (&source.files()?[index], source.subset(&[index])?.blocks()?);
    let (mut records, mut count, mut end) = (0u64, 0, blocks.header().size());
    while let Some(block) = blocks.next() {
        match block {
            Ok(block) => {
                (records, count, end) = (records.saturating_add(block.records), count + 1, block.offset + block.bytes)
            }
            Err(error) => {
                problems.push(blocks.skip_damage()?.map_or_else(|| error.to_string(), |lost| lost.to_string()))
            }
        }
    }
    let (header, (summary, by_text)) = (blocks.header(), &mut *lock(found));
    if Codec::named(header.codec()).is_none_or(|codec| codec.to_string() != header.codec()) {
        problems.push(format!("{}: the codec {:?} is none of Avro's", file.path, header.codec()));
    }
    (summary.records, summary.blocks) = (summary.records.saturating_add(records), summary.blocks + count);
    summary.bytes += if file.size == UNKNOWN_SIZE { end } else { 0 };
    *summary.codecs.entry(header.codec().to_owned()).or_default() += 1;
    for key in header.metadata().keys().filter(|key| !key.starts_with("avro.")) {
        *summary.metadata_keys.entry(key.clone()).or_default() += 1;
    }
    by_text.entry(header.schema().to_owned()).or_default().push(index);
    Ok(())
}

fn partition_columns(source: &Source, files: &[FileInfo]) -> Result<Vec<PartitionColumn>, Failure> {
    let mut values = HashMap::<String, BTreeSet<Option<String>>>::new();
    for folder in files.iter().flat_map(|file| partition_folders(&file.path)) {
        values.entry(folder.key).or_default().insert(folder.value);
    }
    let columns = source.partition_keys()?.iter().map(|key| {
        let mut values = Vec::from_iter(values.remove(&key.name).unwrap_or_default());
        if key.type_ == PartitionType::Long {
            values.sort_by_key(|value| value.as_ref().and_then(|text| text.parse::<i64>().ok()));
        }
        PartitionColumn { name: key.name.clone(), type_: key.type_, values }
    });
    Ok(columns.collect())
}
