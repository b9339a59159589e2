//! Progress reporting and cancellation for long-running work.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Receives progress events, from any thread.
pub trait Progress: Sync {
    /// Starts a stage of `step_count` steps, which ends the previous stage.
    fn begin(&self, _stage: &str, _step_count: usize) {}
    /// Marks `step_count` more steps of the current stage as done.
    fn advance(&self, _step_count: usize) {}
    /// Delivers a message to show immediately, such as the parsed design.
    fn inform(&self, _message: &str) {}
}

/// Ignores all progress events.
#[derive(Clone, Copy, Debug)]
pub struct Silent;

impl Progress for Silent {}

/// The error of work that stopped because its [`CancellationToken`] was cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("interrupted")
    }
}

impl std::error::Error for Cancelled {}

/// A cancellation flag that all its clones share.
#[derive(Clone, Debug, Default)]
pub struct CancellationToken(Arc<AtomicBool>);

impl CancellationToken {
    /// Makes every later [`check_cancelled`](Self::check_cancelled) fail.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Fails if [`cancel`](Self::cancel) was called on any clone.
    #[inline]
    pub fn check_cancelled(&self) -> Result<(), Cancelled> {
        if self.0.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
    }
}

/// The progress receiver and the cancellation token of one run.
#[derive(Clone)]
pub struct Context<'a> {
    /// Receives the run's progress events.
    pub progress: &'a dyn Progress,
    /// Stops the run at its next check.
    pub cancellation: CancellationToken,
}

impl<'a> Context<'a> {
    /// Creates a context with a new cancellation token.
    pub fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, cancellation: CancellationToken::default() }
    }

    /// Fails if the run was cancelled.
    #[inline]
    pub fn check_cancelled(&self) -> Result<(), Cancelled> {
        self.cancellation.check_cancelled()
    }

    /// Starts a progress stage of `step_count` steps. Fails if the run was cancelled.
    pub fn begin_stage(&self, stage: &str, step_count: usize) -> Result<(), Cancelled> {
        self.check_cancelled().inspect(|()| self.progress.begin(stage, step_count))
    }

    /// Reports `step_count` completed steps. Fails if the run was cancelled.
    #[inline]
    pub fn advance_steps(&self, step_count: usize) -> Result<(), Cancelled> {
        self.check_cancelled().inspect(|()| self.progress.advance(step_count))
    }
}

/// Reports nothing, and has a new cancellation token.
impl Default for Context<'_> {
    fn default() -> Self {
        Self::new(&Silent)
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Context").field("cancellation", &self.cancellation).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancelling_a_cloned_token_fails_the_next_step() {
        let context = Context::default();
        assert_eq!(context.advance_steps(1), Ok(()));
        context.cancellation.clone().cancel();
        assert_eq!(context.advance_steps(1), Err(Cancelled));
        assert_eq!(context.begin_stage("next", 1), Err(Cancelled));
    }
}
