//! `rangeio log create`, `grow`, `trim`, `delete`, `seek`, `status` and `list`

use std::collections::BTreeMap;

use clap::Args;
use rangeio_log::{Log, Options, PartitionStatus};
use serde::Serialize;

use super::flags::{Address, usage};
use crate::failure::Failure;
use crate::stdout::Output;

#[derive(Args)]
pub(crate) struct Create {
    topic: String,
    /// How many partitions the topic has
    #[arg(long, value_name = "N")]
    partitions: u32,
    /// A subscription to create as well; may be repeated
    #[arg(long = "subscription", value_name = "NAME")]
    subscriptions: Vec<String>,
    #[command(flatten)]
    address: Address,
}

impl Create {
    pub(super) fn run(self) -> Result<(), Failure> {
        let log = self.address.open()?;
        log.create_topic(&self.topic, self.partitions).map_err(usage)?;
        self.subscriptions.iter().try_for_each(|name| log.create_subscription(name, &self.topic)).map_err(usage)
    }
}

#[derive(Args)]
pub(crate) struct Grow {
    topic: String,
    /// How many partitions the topic has from now on
    #[arg(long, value_name = "N")]
    partitions: u32,
    #[command(flatten)]
    address: Address,
}

impl Grow {
    pub(super) fn run(self) -> Result<(), Failure> {
        self.address.open()?.grow_topic(&self.topic, self.partitions).map_err(usage)
    }
}

#[derive(Args)]
pub(crate) struct Trim {
    topic: String,
    /// Keep what this subscription has not committed; repeat it for each one that matters
    #[arg(long, value_name = "SUBSCRIPTION", required = true)]
    read_by: Vec<String>,
    #[command(flatten)]
    address: Address,
}

impl Trim {
    pub(super) fn run(self) -> Result<(), Failure> {
        self.address.open()?.trim_read_by(&self.topic, &self.read_by).map_err(usage)
    }
}

#[derive(Args)]
pub(crate) struct Status {
    subscription: String,
    /// The subscription's topic, needed if it has no cursor yet
    #[arg(long)]
    topic: Option<String>,
    #[command(flatten)]
    address: Address,
}

impl Status {
    pub(super) fn run(self) -> Result<(), Failure> {
        print_status(&self.address.open()?, &self.subscription, self.topic.as_deref())
    }
}

fn print_status(log: &Log, subscription: &str, topic: Option<&str>) -> Result<(), Failure> {
    let mut output = Output::standard()?;
    for status in log.status(subscription, topic).map_err(usage)? {
        let PartitionStatus { partition, start, cursor, head, backlog, .. } = status;
        output.line(format_args!(
            r#"{{"partition":{partition},"start":{start},"cursor":{cursor},"head":{head},"backlog":{backlog}}}"#
        ))?;
    }
    output.finish()
}

#[derive(Args)]
pub(crate) struct Seek {
    subscription: String,
    /// beginning, end, an offset, or a time like 2026-01-31T12:00:00Z
    target: String,
    /// The subscription's topic, needed if it has no cursor yet
    #[arg(long)]
    topic: Option<String>,
    /// The partitions whose cursors move [default: all]
    #[arg(long, value_name = "N,N-N,...")]
    partitions: Option<String>,
    #[command(flatten)]
    address: Address,
}

impl Seek {
    pub(super) fn run(self) -> Result<(), Failure> {
        let mut options = Options::new().from(self.target.parse().map_err(usage)?);
        for (key, value) in [("topic", &self.topic), ("partitions", &self.partitions)] {
            value.iter().try_for_each(|value| options.set(key, value)).map_err(usage)?;
        }
        let log = self.address.open()?;
        log.subscriber(&self.subscription, &options).map_err(usage)?.commit()?;
        print_status(&log, &self.subscription, self.topic.as_deref())
    }
}

#[derive(Args)]
pub(crate) struct Delete {
    /// The topic to delete, with its messages and the cursors in it
    #[arg(required_unless_present = "subscription", conflicts_with = "subscription")]
    topic: Option<String>,
    /// Delete this subscription instead, and no message
    #[arg(long, value_name = "NAME")]
    subscription: Option<String>,
    /// Do it; it cannot be undone
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    address: Address,
}

impl Delete {
    pub(super) fn run(self) -> Result<(), Failure> {
        if !self.yes {
            let what =
                if self.topic.is_some() { "the topic and all its messages" } else { "the subscription's cursors" };
            return Err(Failure::Usage(format!("this deletes {what} for good; add --yes to do it")));
        }
        let log = self.address.open()?;
        self.topic.iter().try_for_each(|topic| log.delete_topic(topic)).map_err(usage)?;
        self.subscription.iter().try_for_each(|name| log.delete_subscription(name)).map_err(usage)
    }
}

#[derive(Args)]
pub(crate) struct List {
    /// On Pub/Sub Lite: projects/PROJECT/locations/LOCATION
    location: Option<String>,
    #[command(flatten)]
    address: Address,
}

#[derive(Serialize)]
struct TopicLine<'a> {
    topic: &'a str,
    partitions: usize,
    messages: u64,
    bytes: Option<u64>,
    subscriptions: Vec<Lag<'a>>,
}

#[derive(Serialize)]
struct Lag<'a> {
    name: &'a str,
    lag: u64,
}

impl List {
    pub(super) fn run(self) -> Result<(), Failure> {
        let mut output = Output::standard()?;
        for topic in self.address.open()?.list(self.location.as_deref()).map_err(usage)? {
            let lags = topic.cursors.iter().map(|(name, cursors)| Lag { name, lag: topic.offsets_from(cursors) });
            let (partitions, messages) = (topic.bounds.len(), topic.offsets_from(&BTreeMap::new()));
            let line = TopicLine {
                topic: &topic.name,
                partitions,
                messages,
                bytes: topic.bytes,
                subscriptions: lags.collect(),
            };
            output.line(format_args!("{}", serde_json::to_string(&line).map_err(std::io::Error::from)?))?;
        }
        output.finish()
    }
}
