//! What a trim is asked to do.

use std::io::Write;

use crate::base::compression::Compression;
use crate::base::pattern::Pattern;

/// What [`Profiler::trim`](crate::Profiler::trim) drops, and where the rest goes.
#[derive(Default)]
#[non_exhaustive]
pub struct TrimRequest<'w> {
    /// The paths to remove.
    pub drop: Vec<Pattern>,
    /// Where to write the rest of the one input, in its framing. Packets and records that were
    /// compressed are compressed again.
    pub output: Option<&'w mut (dyn Write + Send)>,
    /// How to compress all that is written: with gzip, with zstd, as one Snappy block, or not at
    /// all. By default nothing is compressed, except for a Prometheus request that came in Snappy.
    pub compression: Compression,
    /// Whether to write even if the input is damaged, or if the rest would change its meaning. A
    /// trace then loses the matches, and nothing in it is mended.
    pub is_lenient: bool,
}
