//! A command as Python and R call it: keywords and data frames in, data frames out.
//!
//! The command runs on a background thread. The caller polls for events, and so can handle Ctrl-C between polls.

mod keywords;
mod request;

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use isodelta_formats::frame::Frame;
use isodelta_model::{CancellationToken, Context, Progress};
pub use request::Request;
use request::{ParsedRequest, parse_request};

use crate::{Error, Result, RunContext};

const POLL_TIMEOUT: Duration = Duration::from_millis(100);
/// A cancelled command that takes longer than this to stop continues to stop in the background.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(1);

/// The result of [`Call::poll_event`].
#[derive(Debug)]
pub enum Event {
    /// The poll timed out, and the command is still running.
    Pending,
    /// A message to show immediately.
    Message(String),
    /// A result table, with its path relative to a result directory. Tables arrive in any order.
    Table(PathBuf, Frame),
    /// The command has ended, with its summary or its error.
    Done(Result<String>),
}

/// Forwards messages to the caller, unless it has no sender.
struct MessageForwarder(Option<Sender<Event>>);

impl Progress for MessageForwarder {
    fn inform(&self, message: &str) {
        if let Some(sender) = &self.0 {
            _ = sender.send(Event::Message(message.to_owned()));
        }
    }
}

/// A running command. Dropping it cancels the command.
#[derive(Debug)]
pub struct Call {
    events: Receiver<Event>,
    cancellation: CancellationToken,
}

impl Call {
    /// Starts the command of `request`.
    ///
    /// # Errors
    /// Fails if a keyword is unknown, or its value has the wrong type.
    pub fn start(request: Request) -> Result<Self> {
        let ParsedRequest { command, thread_count, is_quiet, command_line, frames } = parse_request(request)?;
        let ((sender, events), cancellation) = (channel(), CancellationToken::default());
        let call = Self { events, cancellation: cancellation.clone() };
        let run_command = move || {
            let progress = &MessageForwarder((!is_quiet).then(|| sender.clone()));
            let run = RunContext::new(Context { progress, cancellation }).with_command_line(command_line);
            let run = frames.into_iter().fold(run, |run, (option, frame)| run.with_frame(&option, frame));
            let send_table = |path, frame| _ = sender.send(Event::Table(path, frame));
            _ = sender.send(Event::Done(command.run(thread_count, run, Some(&send_table))));
        };
        std::thread::Builder::new()
            .spawn(run_command)
            .map_err(|error| Error::Option(format!("cannot start a thread: {error}")))?;
        Ok(call)
    }

    /// Waits up to 100 ms for the next event.
    pub fn poll_event(&self) -> Event {
        self.events.recv_timeout(POLL_TIMEOUT).unwrap_or_else(|error| match error {
            RecvTimeoutError::Timeout => Event::Pending,
            RecvTimeoutError::Disconnected => {
                Event::Done(Err(Error::Option("the command ended without a result".to_owned())))
            }
        })
    }

    /// Cancels the command, and waits up to 1 s for it to end. After this call it commits no output file.
    pub fn cancel(&self) {
        self.cancellation.cancel();
        let deadline = Instant::now() + CANCEL_TIMEOUT;
        while self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok() {}
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.cancellation.cancel();
    }
}
