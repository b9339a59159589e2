//! End-to-end tests of the `isodelta` binary.

mod bandits;
mod compatibility;
mod demo;
mod designs;
mod empires;
mod expression;
mod inputs;
mod pairs;
mod reads;
mod report;
mod shard;
mod simulate;
mod support;
mod validation;
