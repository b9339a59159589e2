//! The equivalence classes of kallisto and bustools.
//!
//! An `.ec` file numbers the classes, and lists each one's transcripts as indices into `transcripts.txt`. The counts
//! are in a list (`kallisto pseudo`), a matrix (`pseudo --batch`, `bustools count`) or a BUS file.

mod bus;
mod counts;
mod locate;
mod read;

pub use locate::KallistoRun;
