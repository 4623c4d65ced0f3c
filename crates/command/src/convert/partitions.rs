//! Sorts a source's files by the folder that their records go to.

use std::collections::{BTreeMap, HashMap};

use rangeio_avro::FileInfo;
use rangeio_avro::internal::{PartitionFolder, partition_folders};

use crate::failure::Failure;

#[derive(Default)]
pub(super) struct Partition {
    /// Its folder below the output, which is empty or ends in a slash.
    pub(super) folder: String,
    /// By their indices in the source.
    pub(super) files: Vec<usize>,
    pub(super) bytes: u64,
}

/// A key that `output` has in its own path gets no second folder, so the files must agree on its value.
pub(super) fn partitions(files: &[FileInfo], output: &str) -> Result<Vec<Partition>, Failure> {
    let whole = if output.contains("://") { output.into() } else { std::path::absolute(output)? };
    let above = partition_folders(&format!("{}/", whole.display()));
    let (mut by_folder, mut replaced) = (BTreeMap::<String, Partition>::new(), HashMap::new());
    for (index, file) in files.iter().enumerate() {
        let mut folder = String::new();
        for PartitionFolder { name, key, value } in partition_folders(&file.path) {
            if above.iter().all(|outer| outer.key != key) {
                folder += &(name + "/");
            } else if *replaced.entry(key.clone()).or_insert_with(|| value.clone()) != value {
                let cause = format!("the output's path has a folder {key}=, and the input has several values for it");
                return Err(Failure::Usage(format!("{cause}; write to a folder outside that one")));
            }
        }
        let partition = by_folder.entry(folder).or_default();
        partition.files.push(index);
        partition.bytes = partition.bytes.saturating_add(file.size);
    }
    Ok(by_folder.into_iter().map(|(folder, partition)| Partition { folder, ..partition }).collect())
}
