//! A consumer that never joins its group: it is told its partitions, and commits on the group's behalf.

use std::sync::Arc;
use std::time::Duration;

use rdkafka::client::Client;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{ClientContext, Offset, TopicPartitionList};

use super::retrier::{Retrier, code_of};
use super::settings::Settings;
use super::wait::Wait;
use crate::stop::Stop;
use rangeio_avro::Result;

pub(super) struct Consumer {
    pub(super) inner: BaseConsumer<Retrier>,
    has_group: bool,
}

impl Consumer {
    pub(super) fn new(settings: &Settings, group: Option<&str>, defaults: &[(&str, String)]) -> Result<Arc<Self>> {
        let own =
            [("enable.auto.commit", "false"), ("enable.auto.offset.store", "false"), ("auto.offset.reset", "error")];
        let own =
            own.into_iter().chain([("isolation.level", "read_committed")]).chain(group.map(|id| ("group.id", id)));
        let all: Vec<_> = own.map(|(name, value)| (name, value.to_owned())).chain(defaults.iter().cloned()).collect();
        Ok(Arc::new(Self { inner: settings.create(&all, Retrier::new(settings))?, has_group: group.is_some() }))
    }

    pub(super) fn retrier(&self) -> &Retrier {
        self.inner.context()
    }

    /// [`Retrier::request`] for a consumer that has no partitions, so that its queue holds only reports.
    pub(super) fn request<T>(
        self: &Arc<Self>,
        what: &str,
        stop: &dyn Stop,
        mut attempt: impl FnMut(&Arc<Self>, Wait<'_>) -> std::result::Result<T, Code>,
    ) -> Result<T> {
        self.retrier().request(what, stop, |wait| {
            let outcome = attempt(self, wait);
            self.take_reports();
            outcome
        })
    }

    pub(super) fn partition_count(self: &Arc<Self>, topic: &str, wait: Wait<'_>) -> std::result::Result<u32, Code> {
        let (consumer, topic) = (self.clone(), topic.to_owned());
        wait.query(move |limit| partition_count(consumer.inner.client(), &topic, limit))
    }

    pub(super) fn take_reports(&self) {
        while self.inner.poll(Duration::ZERO).is_some() {}
    }
}

impl Drop for Consumer {
    /// The crate would do the same, in steps of 100 ms.
    fn drop(&mut self) {
        if self.has_group && self.inner.close_queue().is_ok() {
            while !self.inner.closed() {
                self.inner.poll(Duration::from_millis(1));
            }
        }
    }
}

pub(super) fn partition_count<C: ClientContext>(
    client: &Client<C>,
    topic: &str,
    wait: Duration,
) -> std::result::Result<u32, Code> {
    let metadata = client.fetch_metadata(Some(topic), wait).map_err(code_of)?;
    let found = metadata.topics().first().ok_or(Code::UnknownTopic)?;
    match (found.error(), found.partitions().len()) {
        (Some(error), _) => Err(error.into()),
        (None, 0) => Err(Code::LeaderNotAvailable),
        (None, count) => Ok(count as u32),
    }
}

pub(super) fn partition_list(topic: &str, offsets: impl IntoIterator<Item = (u32, Offset)>) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in offsets {
        // It fails only for a negative offset.
        drop(list.add_partition(topic, partition as i32).set_offset(offset));
    }
    list
}

/// By partition. `None` stands for an answer that is no offset.
pub(super) fn offsets_in(list: &TopicPartitionList) -> std::result::Result<Vec<(u32, Option<u64>)>, Code> {
    let offset = |element: &rdkafka::topic_partition_list::TopicPartitionListElem<'_>| {
        element.error().map_err(code_of)?;
        Ok((element.partition() as u32, element.offset().to_raw().and_then(|raw| raw.try_into().ok())))
    };
    let mut offsets = list.elements().iter().map(offset).collect::<std::result::Result<Vec<_>, Code>>()?;
    offsets.sort_unstable();
    Ok(offsets)
}
