//! Counting of genome or transcriptome alignments from BAM, SAM or CRAM, in a single pass with three stages:
//!
//! 1. `file` decodes each format into batches of `Record`s.
//! 2. `pairing` groups the records by fragment, and passes them to a `FragmentConsumer`.
//! 3. `assignment` is the consumer that assigns each fragment to an equivalence class.

mod assignment;
mod bam;
mod bgzf;
mod cram;
mod cram_container;
mod exons;
mod file;
mod genome;
mod header;
mod pairing;
mod record;
mod sam;

use std::ops::ControlFlow;

use isodelta_model::Context;

use crate::counter::ClassCounter;
use crate::error::Result;
use crate::library::CountingMode;
pub use assignment::AlignmentTarget;
use assignment::ClassAssigner;
pub use exons::ExonMap;
pub use file::{AlignmentFile, is_alignment_file};
pub use genome::Genome;
pub use header::Header;
use pairing::MatePairer;
use record::{BATCH_SIZE, Record};

impl AlignmentFile<'_> {
    /// Counts the file's fragments by equivalence class.
    pub fn count_fragments(
        &self,
        target: AlignmentTarget,
        mode: CountingMode,
        context: &Context,
    ) -> Result<ClassCounter> {
        let mut assigner = ClassAssigner::new(target, self.header(), mode, self.path())?;
        let mut pairer =
            MatePairer::new(matches!(target, AlignmentTarget::Genome(_)), self.header(), mode.is_first_mate_only);
        let mut truncated = <[Record; BATCH_SIZE]>::default();
        self.for_each_batch(self.detect_name_rule(context)?, context, &mut |records| {
            let records = mode.max_read_length.map_or(records, |max_length| {
                truncated.iter_mut().zip(records).for_each(|(copy, record)| copy.set_truncated(record, max_length));
                &truncated[..records.len()]
            });
            pairer.add_records(records, &mut assigner);
            ControlFlow::Continue(())
        })?;
        pairer.finish(&mut assigner, self.path())?;
        Ok(assigner.finish(self.path())?)
    }
}
