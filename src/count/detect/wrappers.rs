//! What the user has said about the layers around the messages.

use crate::base::compression::Compression;
use crate::input::{Encoding, Framing};

/// Wrappers nested deeper than this are taken as data: a gzip file can inflate to itself.
pub const MAX_LAYERS: usize = 5;

/// The wrappers that the user has named. The others are found.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Wrappers {
    pub compression: Compression,
    pub encoding: Encoding,
    pub framing: Framing,
}
