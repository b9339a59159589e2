//! The execution context of one command.

use std::path::PathBuf;
use std::sync::Arc;

use isodelta_formats::frame::Frame;
use isodelta_formats::{Inputs, Source};
use isodelta_model::{Context, Progress};

use serde::Serialize;
use serde_json::Value;

use crate::option_fields::find_field;
use crate::{Error, Result};

/// An in-memory table that replaces the path in one option.
#[derive(Debug)]
struct InputFrame {
    option: String,
    /// The name in error messages and in `run.json`, such as `<counts>`.
    name: PathBuf,
    frame: Frame,
}

/// What a command needs besides its options: progress reporting, cancellation, and any in-memory tables.
///
/// Every command takes `impl Into<RunContext>`, so `&Silent`, any other `&impl Progress` or a [`Context`] will do.
#[derive(Debug)]
pub struct RunContext<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) inputs: Arc<Inputs>,
    pub(crate) command_line: Vec<String>,
    frames: Vec<InputFrame>,
}

impl<'a> RunContext<'a> {
    /// Creates a context without in-memory tables, whose command line is that of the process.
    pub fn new(context: Context<'a>) -> Self {
        let command_line = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        Self { inputs: Inputs::new(&context.cancellation).into(), context, command_line, frames: Vec::new() }
    }

    /// Sets the `command` that `run.json` records.
    #[must_use]
    pub fn with_command_line(self, command_line: Vec<String>) -> Self {
        Self { command_line, ..self }
    }

    /// Makes the command read `frame` instead of the path in `option`, a field name such as `samples` or `counts`.
    #[must_use]
    pub fn with_frame(mut self, option: &str, frame: Frame) -> Self {
        self.frames.retain(|input| input.option != option);
        self.frames.push(InputFrame { option: option.to_owned(), name: format!("<{option}>").into(), frame });
        self
    }

    /// The source of an optional table: the frame for `option` if there is one, and otherwise `path`.
    pub(crate) fn find_source<'s>(&'s self, option: &str, path: Option<&'s PathBuf>) -> Option<Source<'s>> {
        let input = self.frames.iter().find(|input| input.option == option);
        input.map(|input| Source::Frame { name: &input.name, frame: &input.frame }).or(path.map(Source::from))
    }

    /// Like [`Self::find_source`], for a required table. An empty `path` means that none was given.
    pub(crate) fn require_source<'s>(&'s self, option: &str, path: &'s PathBuf) -> Result<Source<'s>> {
        let path = Some(path).filter(|path| !path.as_os_str().is_empty());
        self.find_source(option, path).ok_or_else(|| Error::from_missing_option(option))
    }

    /// Serialises `options` for a run's record, with each frame's name as the value of its option.
    pub(crate) fn serialize_options(&self, options: &impl Serialize) -> Value {
        // A path that is not UTF-8 has no JSON form.
        let mut options = serde_json::to_value(options).unwrap_or_default();
        for InputFrame { option, name, .. } in &self.frames {
            if let Some(field) = find_field(&mut options, option) {
                *field = name.to_string_lossy().into();
            }
        }
        options
    }

    /// Frees the cells of the frames, once the command has read them.
    pub(crate) fn release_frames(&mut self) {
        self.frames.iter_mut().for_each(|input| input.frame = Frame::default());
    }

    pub(crate) fn report_note(&self, note: &str) {
        self.context.progress.inform(&format!("Note: {note}."));
    }
}

impl<'a> From<Context<'a>> for RunContext<'a> {
    fn from(context: Context<'a>) -> Self {
        Self::new(context)
    }
}

impl<'a> From<&'a dyn Progress> for RunContext<'a> {
    fn from(progress: &'a dyn Progress) -> Self {
        Self::new(Context::new(progress))
    }
}

impl<'a, P: Progress> From<&'a P> for RunContext<'a> {
    fn from(progress: &'a P) -> Self {
        Self::new(Context::new(progress))
    }
}
