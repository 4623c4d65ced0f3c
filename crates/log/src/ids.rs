//! Message ids in the form that Beam's `addUuids` gives them: a UUID's 16 bytes in Base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use uuid::{Builder, Uuid};

use rangeio_avro::{Error, ErrorKind, Result};

/// The attribute that holds a message's id, here and in Beam's `PubsubLiteIO`.
pub const ID_ATTRIBUTE: &str = "x-goog-pubsublite-dataflow-uuid";

pub(crate) type Id = [u8; 24];

/// So many ids share one call to the operating system.
const IDS_PER_DRAW: usize = 256;

#[derive(Default)]
pub(crate) struct RandomIds {
    drawn: Vec<[u8; 16]>,
}

impl RandomIds {
    pub(crate) fn next(&mut self) -> Result<Id> {
        loop {
            if let Some(bytes) = self.drawn.pop() {
                return encode(Builder::from_random_bytes(bytes).into_uuid());
            }
            self.drawn.extend(random::<{ IDS_PER_DRAW * 16 }>()?.as_chunks::<16>().0);
        }
    }
}

/// A version 8 UUID, the kind whose bits its maker chooses.
pub(crate) fn derived(digest: &[u8; 32]) -> Result<Id> {
    encode(Builder::from_custom_bytes(digest.as_chunks().0[0]).into_uuid())
}

fn encode(uuid: Uuid) -> Result<Id> {
    let mut id = Id::default();
    STANDARD.encode_slice(uuid.as_bytes(), &mut id).map_err(Error::internal)?;
    Ok(id)
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Error::new(ErrorKind::Io, format!("no random numbers: {error}")))?;
    Ok(bytes)
}
