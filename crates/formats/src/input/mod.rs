//! Opening a [`Source`] as bytes or text, and recording the digest of everything that is read.

mod archive;
mod bgzf;
mod digests;
pub(crate) mod paths;
mod pipe;
mod source;
mod stream;
mod text;

pub use archive::ExtractedArchive;
pub use digests::{Digest, Inputs};
pub use pipe::is_pipe;
pub use source::Source;
pub(crate) use stream::RawReader;
pub(crate) use text::{Text, decode_utf8};
