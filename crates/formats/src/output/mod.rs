//! Writing result tables, and committing a set of files atomically.

mod destination;
mod journal;
mod lock;
mod manifest;
mod row;
mod staging;
mod tables;

pub use destination::{Destination, FrameReceiver, TableSink};
pub use lock::Lock;
pub use manifest::{Ownership, has_signature};
pub use row::{Row, write_rows};
pub use staging::Staging;
pub use tables::ComparisonTables;
