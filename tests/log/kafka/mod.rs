//! What is particular to Kafka.

pub mod broker;
mod java;
mod keys;
mod manual;
mod other;
mod outages;
mod replacing;
mod security;
mod sizes;
mod transactions;
