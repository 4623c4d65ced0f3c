//! Chooses a message's partition.

use rangeio_avro::internal::table::choices;
use sha2::{Digest, Sha256};

choices! {
    /// How a key chooses its partition.
    Routing {
        /// As Pub/Sub Lite's clients do.
        Sha256 = "sha256",
        /// As Kafka's Java client does.
        Murmur2 = "murmur2",
        /// As librdkafka does.
        Crc32 = "crc32",
    }
}

impl Routing {
    pub(crate) fn partition_of(self, key: &[u8], partitions: u32) -> u32 {
        match self {
            // The digest is one big-endian number, reduced a word at a time.
            Self::Sha256 => Sha256::digest(key).as_chunks().0.iter().fold(0, |rest: u32, word| {
                ((u64::from(rest) << 32 | u64::from(u32::from_be_bytes(*word))) % u64::from(partitions)) as u32
            }),
            Self::Murmur2 => (murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7fff_ffff) % partitions,
            Self::Crc32 => crc32fast::hash(key) % partitions,
        }
    }
}
