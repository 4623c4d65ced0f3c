//! The partition columns of a list of files.

use crate::schema::{PartitionKey, PartitionType};
use crate::storage::{FileInfo, partition_folders};

/// In the order in which the paths first have them. A key that has only nulls is text.
pub(super) fn partition_keys(files: &[FileInfo]) -> Vec<PartitionKey> {
    let (mut found, mut places) = (Vec::<(String, Option<PartitionType>)>::new(), std::collections::HashMap::new());
    for folder in files.iter().flat_map(|file| partition_folders(&file.path)) {
        let place = *places.entry(folder.key).or_insert_with_key(|key| {
            found.push((key.clone(), None));
            found.len() - 1
        });
        let known = &mut found[place].1;
        *known = match (*known, folder.value.as_deref().map(PartitionType::of)) {
            (Some(earlier), Some(own)) if earlier != own => Some(PartitionType::String),
            (earlier, own) => earlier.or(own),
        };
    }
    found
        .into_iter()
        .map(|(name, type_)| PartitionKey { name, type_: type_.unwrap_or(PartitionType::String) })
        .collect()
}
