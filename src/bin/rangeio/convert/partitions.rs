//! Sorts a source's files by the folder that their records go to.

use std::collections::BTreeMap;

use rangeio::FileInfo;
use rangeio_avro::internal::partition_folders;

#[derive(Default)]
pub(super) struct Partition {
    /// Its folder below the output, which is empty or ends in a slash.
    pub(super) folder: String,
    /// By their indices in the source.
    pub(super) files: Vec<usize>,
    pub(super) bytes: u64,
}

/// A `key=value` folder that `output` has in its own path is not made a second time.
pub(super) fn partitions(files: &[FileInfo], output: &str) -> Vec<Partition> {
    let (above, mut by_folder) = (partition_folders(output), BTreeMap::<String, Partition>::new());
    for (index, file) in files.iter().enumerate() {
        let folders = partition_folders(&file.path).into_iter().filter(|folder| !above.contains(folder));
        let partition = by_folder.entry(folders.map(|folder| folder.name + "/").collect()).or_default();
        partition.files.push(index);
        partition.bytes = partition.bytes.saturating_add(file.size);
    }
    by_folder.into_iter().map(|(folder, partition)| Partition { folder, ..partition }).collect()
}
