//! `rangeio log create`, `grow`, `trim` and `status`

use clap::Args;
use rangeio::log::PartitionStatus;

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
        let mut output = Output::standard()?;
        for status in self.address.open()?.status(&self.subscription, self.topic.as_deref()).map_err(usage)? {
            let PartitionStatus { partition, start, cursor, head, backlog, .. } = status;
            output.line(format_args!(
                r#"{{"partition":{partition},"start":{start},"cursor":{cursor},"head":{head},"backlog":{backlog}}}"#
            ))?;
        }
        output.finish()
    }
}
