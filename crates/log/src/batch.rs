//! Batches of received messages, whose memory is used again once they are dropped.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, mem, slice, vec};

use crate::message::{Message, Received};
use rangeio_avro::internal::lock;

/// Messages in the order they were read. It may outlive its subscriber.
///
/// Iterating by value takes the messages. Borrowing them is faster, because later batches then reuse their memory.
#[derive(Clone)]
pub struct MessageBatch {
    messages: Vec<Received>,
    home: Weak<Mutex<Vec<Received>>>,
}

impl Deref for MessageBatch {
    type Target = [Received];

    fn deref(&self) -> &[Received] {
        &self.messages
    }
}

impl IntoIterator for MessageBatch {
    type Item = Received;
    type IntoIter = vec::IntoIter<Received>;

    fn into_iter(mut self) -> Self::IntoIter {
        mem::take(&mut self.messages).into_iter()
    }
}

impl<'a> IntoIterator for &'a MessageBatch {
    type Item = &'a Received;
    type IntoIter = slice::Iter<'a, Received>;

    fn into_iter(self) -> Self::IntoIter {
        self.messages.iter()
    }
}

impl PartialEq for MessageBatch {
    fn eq(&self, other: &Self) -> bool {
        self.messages == other.messages
    }
}

impl Eq for MessageBatch {}

impl fmt::Debug for MessageBatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.messages.fmt(formatter)
    }
}

impl Drop for MessageBatch {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade().filter(|_| !self.messages.is_empty()) {
            mem::swap(&mut *lock(&home), &mut self.messages);
        }
    }
}

/// The messages of at most two dropped batches. Allocating anew would cost as much as the rest of a read.
#[derive(Default)]
pub(crate) struct Spares {
    ready: Vec<Received>,
    returned: Arc<Mutex<Vec<Received>>>,
    values: Vec<Vec<u8>>,
}

impl Spares {
    pub(crate) fn lend(&self, messages: Vec<Received>) -> MessageBatch {
        MessageBatch { messages, home: Arc::downgrade(&self.returned) }
    }

    pub(crate) fn draft(&mut self, key: &[u8], data: Option<&[u8]>) -> Draft<'_> {
        if self.ready.is_empty() {
            self.ready = mem::take(&mut *lock(&self.returned));
        }
        let old = self.ready.pop().map(|received| received.message).unwrap_or_default();
        let mut attributes = old.attributes;
        self.values.clear();
        for values in attributes.values_mut() {
            self.values.append(values);
            values.shrink_to(4);
        }
        self.values.reverse();
        let (key, data) = (refill(Some(old.key), key), data.map(|data| refill(old.data, data)));
        let message = Message { key, data, attributes, ..Message::default() };
        Draft { message, spare_values: &mut self.values, valueless: BTreeSet::new() }
    }
}

/// A message that still has the attribute names of the one whose memory it took.
pub(crate) struct Draft<'a> {
    message: Message,
    spare_values: &'a mut Vec<Vec<u8>>,
    valueless: BTreeSet<String>,
}

impl Draft<'_> {
    /// The reverse of `Outgoing::attribute_values`, for one value.
    pub(crate) fn add_attribute_value(&mut self, name: &str, value: Option<&[u8]>) {
        let value = value.map(|value| refill(self.spare_values.pop(), value));
        if value.is_none() {
            self.valueless.insert(name.to_owned());
        }
        match self.message.attributes.get_mut(name) {
            Some(values) => values.extend(value),
            None => drop(self.message.attributes.insert(name.to_owned(), value.into_iter().collect())),
        }
    }

    pub(crate) fn finish(mut self) -> Message {
        self.message.attributes.retain(|name, values| !values.is_empty() || self.valueless.contains(name));
        self.message
    }
}

/// A buffer that is much too large is not used, or every spare would grow to the largest message's size.
fn refill(buffer: Option<Vec<u8>>, bytes: &[u8]) -> Vec<u8> {
    match buffer {
        Some(mut buffer) if (bytes.len()..=2 * bytes.len() + 32).contains(&buffer.capacity()) => {
            buffer.clear();
            buffer.extend_from_slice(bytes);
            buffer
        }
        _ => bytes.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use std::time::UNIX_EPOCH;

    use super::*;

    fn random_message(random: &mut fastrand::Rng) -> Message {
        let bytes = |random: &mut fastrand::Rng| vec![random.u8(..); random.choice([0, 1, 9, 10, 5_000]).unwrap()];
        let mut message =
            Message { key: bytes(random), data: random.bool().then(|| bytes(random)), ..Message::default() };
        for name in ["", "a", "b"] {
            if random.bool() {
                message.attributes.insert(name.into(), (0..random.u8(..3)).map(|_| bytes(random)).collect());
            }
        }
        message
    }

    #[test]
    fn nothing_of_a_spare_shows_in_the_next_message() {
        let (mut random, mut spares) = (fastrand::Rng::with_seed(7), Spares::default());
        for _ in 0..2_000 {
            let wanted = random_message(&mut random);
            let mut draft = spares.draft(&wanted.key, wanted.data.as_deref());
            for (name, values) in &wanted.attributes {
                values.iter().for_each(|value| draft.add_attribute_value(name, Some(value)));
                if values.is_empty() {
                    draft.add_attribute_value(name, None);
                }
            }
            let message = draft.finish();
            assert_eq!(message, wanted);
            assert!(message.data.iter().all(|data| data.capacity() <= 2 * data.len() + 32));
            let message = message.with_event_time(UNIX_EPOCH);
            drop(spares.lend(vec![Received { message, partition: 0, offset: 0, publish_time: UNIX_EPOCH }]));
            assert_eq!(lock(&spares.returned).len(), 1);
        }
    }
}
