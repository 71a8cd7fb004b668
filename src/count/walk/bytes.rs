//! Bytes in memory, and where they lie in the input.

#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    pub data: &'a [u8],
    start: u64,
    is_inflated: bool,
}

impl<'a> Bytes<'a> {
    pub fn at(data: &'a [u8], offset: u64) -> Self {
        Self { data, start: offset, is_inflated: false }
    }

    /// Bytes that were inflated from the record at `offset`.
    pub fn inflated(data: &'a [u8], offset: u64) -> Self {
        Self { data, start: offset, is_inflated: true }
    }

    pub fn is_inflated(&self) -> bool {
        self.is_inflated
    }

    /// The offset that users see for the byte at index `at`. An inflated byte has its record's.
    #[inline(always)]
    pub fn offset(&self, at: usize) -> u64 {
        if self.is_inflated { self.start } else { self.position(at) }
    }

    /// The number by which a tracker identifies the byte at index `at`. Unlike `offset`, it differs
    /// for each inflated byte.
    #[inline(always)]
    pub fn position(&self, at: usize) -> u64 {
        self.start + at as u64
    }
}
