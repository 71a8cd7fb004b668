//! Data that messages keep in other files.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use crate::base::wire::Tag;

/// How messages refer to data that they keep in other files.
#[derive(Debug)]
pub struct ExternalDataFormat {
    /// The full name of the message type that can refer to external data, such as a tensor.
    pub referring_type: &'static str,
    /// The fields of that type that make up the reference.
    pub fields: &'static [Tag],
    /// The names of that type's fields in which the data would lie if it were not external.
    pub inline_fields: &'static [&'static str],
    /// Adds what one of `fields` says, by its tag and its payload, to the message's reference.
    pub read: fn(Tag, &[u8], &mut DataReference),
}

/// Where one message keeps its data.
#[derive(Debug, Default)]
pub struct DataReference {
    /// Whether the message says that its data is external. If not, the other fields mean nothing.
    pub is_external: bool,
    /// The path of the data file, relative to the folder of the input.
    pub location: Option<String>,
    pub offset: Option<u64>,
    /// Without a length, the data runs to the end of the file.
    pub length: Option<u64>,
    /// The header that lies at the offset, before the data, if the format has one.
    pub header: Option<DataHeader>,
}

impl DataReference {
    /// No data file is this large, and sums of smaller offsets and lengths cannot overflow.
    pub const MAX_DATA_FILE_BYTES: u64 = 1 << 42;
}

/// A header in a data file, which says where some data lies.
#[derive(Debug, Clone, Copy)]
pub struct DataHeader {
    pub bytes: usize,
    /// Returns the byte range that a header gives for its data, or `None` if it is invalid.
    pub read: fn(&[u8]) -> Option<Range<u64>>,
}

impl DataHeader {
    /// Reads the header at this `offset` of the file, and returns the byte range of its data.
    pub fn range_at(self, path: &Path, offset: u64) -> Option<Range<u64>> {
        let mut file = File::open(path).ok()?;
        let mut bytes = vec![0; self.bytes];
        file.seek(SeekFrom::Start(offset)).ok()?;
        file.read_exact(&mut bytes).ok()?;
        (self.read)(&bytes)
    }
}
