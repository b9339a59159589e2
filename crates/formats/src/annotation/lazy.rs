//! An annotation that is parsed on first use, and shared by the steps of a run.

use std::sync::OnceLock;

use super::reader::Annotation;
use crate::{Inputs, Result, Source};

/// An annotation that is parsed at most once.
pub struct LazyAnnotation<'a> {
    source: Source<'a>,
    inputs: &'a Inputs,
    parsed: OnceLock<Annotation>,
}

impl<'a> LazyAnnotation<'a> {
    /// Stores `source` without reading it.
    pub fn new(source: Source<'a>, inputs: &'a Inputs) -> Self {
        Self { source, inputs, parsed: OnceLock::new() }
    }

    /// Returns the annotation, parsing it if necessary.
    pub fn get_or_read(&self) -> Result<&Annotation> {
        match self.parsed.get() {
            Some(annotation) => Ok(annotation),
            None => Annotation::read(self.source, self.inputs).map(|annotation| self.parsed.get_or_init(|| annotation)),
        }
    }

    /// Hashes the source without parsing it.
    pub fn compute_hash(&self) -> Result<blake3::Hash> {
        self.inputs.compute_hash(self.source)
    }
}
