//! Splicing events, their coding consequences, percent spliced in (PSI), and per-sample isoform proportions.
//!
//! [`classify_events`] compares two exon chains. [`SwitchAnnotator`] applies it to each gene's largest isoform
//! switch and adds PSI and consequences. Only [`table`] does any output.
//!
//! ```
//! use isodelta_model::Strand;
//! use isodelta_splicing::classify_events;
//!
//! let events = classify_events(&[0..100, 200..300, 400..500], &[0..100, 400..500]);
//! assert_eq!(events[0].get_label(Strand::Forward), "skipped_exon");
//! assert_eq!(events[0].get_span(), 200..300);
//! ```

mod classify;
mod consequence;
mod direction;
mod event;
mod interval;
pub mod phrases;
pub mod proportions;
mod psi;
mod switch;
pub mod table;
#[cfg(test)]
mod tests;

pub use classify::classify_events;
pub use consequence::Consequence;
pub use direction::Direction;
pub use event::{Event, EventKind, Segment, Side, get_strand_symbol};
pub use interval::MeanInterval;
pub use psi::{EventForm, find_event_form};
pub use switch::{AnnotatedSwitch, QuantifiedEvent, SwitchAnnotator};
