//! Progress on standard error: a bar on a terminal, and only the messages elsewhere.

use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};

use crate::Progress;

pub struct TerminalProgress {
    bar: ProgressBar,
    is_quiet: bool,
}

impl TerminalProgress {
    pub fn new(is_quiet: bool) -> Self {
        let style =
            ProgressStyle::with_template("{msg:26} {wide_bar} {percent:>3}% {elapsed:>4}").expect("a valid template");
        let bar = if is_quiet { ProgressBar::hidden() } else { ProgressBar::new(1) };
        Self { bar: bar.with_style(style), is_quiet }
    }
}

impl Progress for TerminalProgress {
    fn begin(&self, stage: &str, step_count: usize) {
        self.bar.reset();
        self.bar.set_length(step_count as u64);
        self.bar.set_message(stage.to_owned());
    }

    fn advance(&self, step_count: usize) {
        self.bar.inc(step_count as u64);
    }

    fn inform(&self, message: &str) {
        if !self.is_quiet {
            // A closed standard error must not end the run.
            self.bar.suspend(|| _ = writeln!(std::io::stderr(), "{message}"));
        }
    }
}

impl Drop for TerminalProgress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
