//! A cluster's topics, and the cursors that consumer groups have in them.

use std::collections::BTreeMap;

use rdkafka::consumer::Consumer as _;

use super::native;
use super::retrier::code_of;
use super::settings::Settings;
use super::topic::KafkaTopic;
use crate::backend::Topic;
use crate::listing::{ListedTopic, if_still_there};
use crate::stop::Stop;
use rangeio_avro::Result;

/// Kafka's own.
const INTERNAL_TOPICS: [&str; 3] = ["__consumer_offsets", "__transaction_state", "__share_group_state"];

pub(super) fn topics(settings: &Settings, stop: &dyn Stop) -> Result<Vec<ListedTopic>> {
    let (consumer, mut topics) = (KafkaTopic::consumer(settings, None)?, BTreeMap::new());
    let names: Vec<String> = consumer.request("list the topics", stop, |consumer, wait| {
        let consumer = consumer.clone();
        wait.query(move |limit| {
            let metadata = consumer.inner.fetch_metadata(None, limit).map_err(code_of)?;
            Ok(metadata.topics().iter().map(|topic| topic.name().to_owned()).collect())
        })
    })?;
    for name in names.into_iter().filter(|name| !INTERNAL_TOPICS.contains(&&**name)) {
        let topic = KafkaTopic::new(settings, consumer.clone(), name.clone());
        let Some(bounds) = if_still_there(topic.all_bounds(stop))? else { continue };
        topics.insert(name.clone(), ListedTopic { name, bounds, bytes: None, cursors: BTreeMap::new() });
    }
    let client = consumer.inner.client();
    for group in consumer.request("list the subscriptions", stop, |_, wait| native::groups(client, wait))? {
        let what = format!("read the cursors of {group}");
        for (topic, cursor) in
            consumer.request(&what, stop, |_, wait| native::cursors_of_group(client, &group, wait))?
        {
            if let Some(topic) = topics.get_mut(&topic) {
                topic.cursors.entry(group.clone()).or_default().insert(cursor.partition, cursor.offset);
            }
        }
    }
    Ok(topics.into_values().collect())
}
