//! Tags, varints and lengths. This file knows no schema. It measures the bytes on the wire,
//! including the padding of a varint that is longer than it needs to be.

use std::fmt;

pub const VARINT: u32 = 0;
pub const FIXED64: u32 = 1;
pub const LENGTH: u32 = 2;
pub const START_GROUP: u32 = 3;
pub const END_GROUP: u32 = 4;
pub const FIXED32: u32 = 5;

pub const MAX_VARINT_BYTES: usize = 10;
/// Given this many bytes, [`header`] never returns [`Fault::Short`].
pub const MAX_HEADER_BYTES: usize = 2 * MAX_VARINT_BYTES;

/// A field number and a wire type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tag(pub u32);

impl Tag {
    pub const fn new(number: u32, wire_type: u32) -> Self {
        Self(number << 3 | wire_type)
    }

    pub const fn number(self) -> u32 {
        self.0 >> 3
    }

    pub fn wire_type(self) -> u32 {
        self.0 & 7
    }

    pub fn starts_group(self) -> bool {
        self.wire_type() == START_GROUP
    }

    pub fn ends_group(self, start: Tag) -> bool {
        start.starts_group() && self == Self::new(start.number(), END_GROUP)
    }
}

/// Why bytes cannot be read as a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The bytes end before the field does.
    Short,
    LongVarint,
    NumberZero,
    NumberTooLarge,
    WireType(u32),
    StrayEndGroup(u32),
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Short => write!(out, "a field runs past the end of its message"),
            Self::LongVarint => write!(out, "a varint is longer than 10 bytes"),
            Self::NumberZero => write!(out, "a tag has field number 0"),
            Self::NumberTooLarge => write!(out, "a tag's field number is too large"),
            Self::WireType(kind) => write!(out, "a tag has wire type {kind}, which does not exist"),
            Self::StrayEndGroup(number) => write!(out, "group {number} ends, but is not open"),
        }
    }
}

/// The varint at the start of `bytes`, and its length.
#[inline(always)]
pub fn varint(bytes: &[u8]) -> Result<(u64, usize), Fault> {
    match *bytes {
        [byte @ ..0x80, ..] => Ok((byte.into(), 1)),
        [low, high @ ..0x80, ..] => Ok((u64::from(low & 0x7f) | u64::from(high) << 7, 2)),
        _ => long_varint(bytes),
    }
}

/// Reads a varint of up to eight bytes from one word, with no loop. A longer one, or one in a slice
/// of under eight bytes, goes to [`varint_by_bytes`].
#[inline]
fn long_varint(bytes: &[u8]) -> Result<(u64, usize), Fault> {
    let word = bytes.first_chunk().map_or(u64::MAX, |&first| u64::from_le_bytes(first));
    // This has the top bit of each byte that could end a varint. The lowest of them ends this one.
    let end_bits = !word & 0x8080_8080_8080_8080;
    if end_bits == 0 {
        return varint_by_bytes(bytes);
    }
    // This keeps the bits up to and including the lowest end bit.
    let varint_mask = end_bits ^ (end_bits - 1);
    // The groups of seven bits are joined in pairs, then in fours, and then all eight.
    let mut value = word & varint_mask & 0x7f7f_7f7f_7f7f_7f7f;
    value = value & 0x007f_007f_007f_007f | (value & 0x7f00_7f00_7f00_7f00) >> 1;
    value = value & 0x0000_3fff_0000_3fff | (value & 0x3fff_0000_3fff_0000) >> 2;
    value = value & 0x0fff_ffff | (value & 0x0fff_ffff_0000_0000) >> 4;
    Ok((value, end_bits.trailing_zeros() as usize / 8 + 1))
}

#[inline(never)]
fn varint_by_bytes(bytes: &[u8]) -> Result<(u64, usize), Fault> {
    let mut value = 0;
    for index in 0..MAX_VARINT_BYTES {
        let byte = *bytes.get(index).ok_or(Fault::Short)?;
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Ok((value, index + 1));
        }
    }
    Err(Fault::LongVarint)
}

/// A length prefix as `(its size in bytes, its value)`, if the value is under 16,384. `word` is the
/// next bytes in little-endian order. The prefix has one or two bytes, or else four: some writers
/// reserve four bytes and fill in the length later. Such a prefix ends in `80 00`.
#[inline(always)]
pub fn short_length_prefix(word: u64) -> Option<(usize, usize)> {
    let word = word as u32 as usize;
    if word & 0x80 == 0 {
        return Some((1, word & 0x7f));
    }
    let low = (word & 0x7f) | ((word >> 1) & 0x3f80);
    if word & 0x8000 == 0 {
        return Some((2, low));
    }
    if word >> 16 == 0x0080 { Some((4, low)) } else { None }
}

/// The varints of a packed run, up to the first that cannot be read.
pub fn varints(mut run: &[u8]) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || take_varint(&mut run))
}

/// Moves past the varint that `rest` begins with, if it does.
#[inline]
pub fn take_varint(rest: &mut &[u8]) -> Option<u64> {
    let (value, length) = varint(rest).ok()?;
    *rest = &rest[length..];
    Some(value)
}

/// The length of the shortest varint for `value`.
#[inline]
pub fn varint_len(value: u64) -> u64 {
    u64::from((value | 1).ilog2() / 7 + 1)
}

/// Appends the shortest varint for `value`.
pub fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Replaces the varint at the end of `bytes` with `value`. If the old varint was padded, the new
/// one is padded to the same length. Any byte before it must have its top bit clear, as the end of
/// a tag has.
pub fn replace_last_varint(bytes: &mut Vec<u8>, value: u64) {
    let width = 1 + bytes.iter().rev().skip(1).take_while(|&&byte| byte >= 0x80).count();
    let end = bytes.len();
    let is_padded = width > 1 && bytes.last() == Some(&0);
    bytes.truncate(end.saturating_sub(width));
    put_varint(value, bytes);
    while is_padded && bytes.len() < end {
        let last = bytes.len() - 1;
        bytes[last] |= 0x80;
        bytes.push(0);
    }
}

pub fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

pub fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

/// What precedes a payload.
#[derive(Debug, Clone, Copy)]
pub struct Header {
    pub tag: Tag,
    /// The length of the tag and any length prefix.
    pub bytes: usize,
    /// The length of the length prefix alone.
    pub prefix: usize,
    /// The payload's length, which may reach past the end of the slice. It is 0 for a group's tags.
    pub payload: u64,
}

/// The header of the field at the start of `bytes`.
#[inline(always)]
pub fn header(bytes: &[u8]) -> Result<Header, Fault> {
    let (tag, tag_bytes) = varint(bytes)?;
    let tag = Tag(u32::try_from(tag).map_err(|_| Fault::NumberTooLarge)?);
    if tag.number() == 0 {
        return Err(Fault::NumberZero);
    }
    let (prefix, payload) = match tag.wire_type() {
        LENGTH => varint(&bytes[tag_bytes..]).map(|(length, prefix)| (prefix, length))?,
        VARINT => (0, varint(&bytes[tag_bytes..])?.1 as u64),
        FIXED64 => (0, 8),
        FIXED32 => (0, 4),
        START_GROUP | END_GROUP => (0, 0),
        other => return Err(Fault::WireType(other)),
    };
    Ok(Header { tag, bytes: tag_bytes + prefix, prefix, payload })
}

/// One whole field.
#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    pub tag: Tag,
    /// The length of the header, the payload and a group's end tag.
    pub bytes: usize,
    pub payload: &'a [u8],
}

impl Field<'_> {
    /// The value, if the field is a varint.
    pub fn varint(&self) -> Option<u64> {
        if self.tag.wire_type() != VARINT {
            return None;
        }
        let (value, _) = varint(self.payload).ok()?;
        Some(value)
    }
}

/// The field at the start of `bytes`. A group is read to its end.
#[inline(always)]
pub fn field(bytes: &[u8]) -> Result<Field<'_>, Fault> {
    let header = header(bytes)?;
    match header.tag.wire_type() {
        START_GROUP => group(bytes, header),
        END_GROUP => Err(Fault::StrayEndGroup(header.tag.number())),
        _ => {
            let payload = declared_payload(bytes, header)?;
            Ok(Field { tag: header.tag, bytes: header.bytes + payload.len(), payload })
        }
    }
}

#[inline(always)]
fn declared_payload(bytes: &[u8], header: Header) -> Result<&[u8], Fault> {
    let length = usize::try_from(header.payload).map_err(|_| Fault::Short)?;
    bytes[header.bytes..].get(..length).ok_or(Fault::Short)
}

fn group(bytes: &[u8], start: Header) -> Result<Field<'_>, Fault> {
    let mut open = OpenGroups::new(start.tag);
    let mut at = start.bytes;
    loop {
        let inner = header(&bytes[at..])?;
        if open.closed_by(inner.tag)? {
            let payload = &bytes[start.bytes..at];
            return Ok(Field { tag: start.tag, bytes: at + inner.bytes, payload });
        }
        at += inner.bytes + declared_payload(&bytes[at..], inner)?.len();
    }
}

/// The fields of a message, up to the first that cannot be read.
pub fn fields(bytes: &[u8]) -> Fields<'_> {
    Fields(bytes)
}

/// An iterator over fields, which holds the bytes that it has not yet read.
#[derive(Clone)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// The same as `next`, but quicker where most fields are small. The first four arms each take a
    /// tag of one byte. It is followed by a length of one byte, a varint of one byte, a length
    /// under 128 that is padded to four bytes, or a length of two bytes.
    #[inline(always)]
    pub fn next_quickly(&mut self) -> Option<Field<'a>> {
        match *self.0 {
            [tag @ 0x08..0x80, length @ ..0x80, ..] if u32::from(tag & 7) == LENGTH => {
                self.take(tag, 2, length.into())
            }
            [tag @ 0x08..0x80, ..0x80, ..] if u32::from(tag & 7) == VARINT => self.take(tag, 1, 1),
            [tag @ 0x08..0x80, length, 0x80, 0x80, 0, ..] if u32::from(tag & 7) == LENGTH => {
                self.take(tag, 5, (length & 0x7f).into())
            }
            [tag @ 0x08..0x80, low, high @ ..0x80, ..] if u32::from(tag & 7) == LENGTH => {
                self.take(tag, 3, usize::from(low & 0x7f) | usize::from(high) << 7)
            }
            [] => None,
            _ => self.next(),
        }
    }

    /// The same fields, each by [`Self::next_quickly`].
    #[inline(always)]
    pub fn quickly(self) -> QuickFields<'a> {
        QuickFields(self)
    }

    #[inline(always)]
    fn take(&mut self, tag: u8, header_bytes: usize, length: usize) -> Option<Field<'a>> {
        let (payload, rest) = self.0[header_bytes..].split_at_checked(length)?;
        self.0 = rest;
        Some(Field { tag: Tag(tag.into()), bytes: header_bytes + length, payload })
    }

    /// For use after the iterator has ended. If it stopped at a truncated field whose header can be
    /// read, returns that field's tag and the part of its payload that is present.
    #[inline(always)]
    pub fn truncated_field(&self) -> Option<(Tag, &'a [u8])> {
        if self.0.is_empty() {
            return None;
        }
        let header = header(self.0).ok()?;
        Some((header.tag, &self.0[header.bytes..]))
    }
}

pub struct QuickFields<'a>(Fields<'a>);

impl<'a> Iterator for QuickFields<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        self.0.next_quickly()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        let field = field(self.0).ok()?;
        self.0 = &self.0[field.bytes..];
        Some(field)
    }
}

/// Finds the end of a group that is skipped.
pub struct OpenGroups {
    outermost: Tag,
    inner: Vec<Tag>,
    /// The number of open groups beyond the `REMEMBERED` ones in `inner`. To bound the memory,
    /// their tags are not kept, so any end tag closes them.
    forgotten: u64,
}

impl OpenGroups {
    /// This is more groups than a walk ever enters.
    const REMEMBERED: usize = 8192;

    pub fn new(outermost: Tag) -> Self {
        Self { outermost, inner: Vec::new(), forgotten: 0 }
    }

    /// Takes the next tag in the group, and says whether it closes the outermost one.
    #[inline]
    pub fn closed_by(&mut self, tag: Tag) -> Result<bool, Fault> {
        match tag.wire_type() {
            START_GROUP if self.inner.len() < Self::REMEMBERED => self.inner.push(tag),
            START_GROUP => self.forgotten += 1,
            END_GROUP if self.forgotten > 0 => self.forgotten -= 1,
            END_GROUP => {
                let inner = self.inner.pop();
                if !tag.ends_group(inner.unwrap_or(self.outermost)) {
                    return Err(Fault::StrayEndGroup(tag.number()));
                }
                return Ok(inner.is_none());
            }
            _ => {}
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_is_measured() {
        let padded = field(b"\x92\x00\x81\x80\x00x").unwrap();
        assert_eq!((padded.tag, padded.bytes, padded.payload), (Tag::new(2, LENGTH), 6, &b"x"[..]));
    }

    #[test]
    fn a_varint_of_any_length_is_read_by_words_as_by_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let bytes = Vec::from_iter(
                (0..rng.usize(..14)).map(|_| rng.u8(..) | rng.u8(..) | rng.u8(..) & 0x80),
            );
            assert_eq!(varint(&bytes), varint_by_bytes(&bytes), "{bytes:?}");
        }
    }

    #[test]
    fn a_group_ends_at_its_own_end_tag() {
        assert_eq!(field(b"\x0b\x0b\x08\x01\x0c\x0c\x08").unwrap().bytes, 6);
        assert_eq!(field(b"\x0b\x13\x0c\x14").unwrap_err(), Fault::StrayEndGroup(1));
    }

    #[test]
    fn the_quick_reader_sees_the_fields_that_the_plain_one_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let alphabet = [0, 1, 2, 8, 8, 0x0a, 0x0b, 0x0c, 0x18, 0x78, 0x80, 0x88, 0x8a];
        for _ in 0..20_000 {
            let mut bytes =
                Vec::from_iter((0..rng.usize(..14)).filter_map(|_| rng.choice(alphabet)));
            if rng.bool() {
                let at = rng.usize(..=bytes.len());
                bytes.splice(at..at, [0x0a, 0x82, 0x80, 0x80, 0]);
            }
            let seen = |field: Field| (field.tag, field.bytes, field.payload.to_vec());
            let mut plain = fields(&bytes);
            let mut short = fields(&bytes);
            let all = Vec::from_iter(&mut plain);
            let shortly = std::iter::from_fn(|| short.next_quickly());
            assert!(shortly.map(seen).eq(all.iter().copied().map(seen)), "{bytes:?}");
            assert_eq!(short.0, plain.0, "{bytes:?}");
        }
    }

    #[test]
    fn each_fault_is_told_apart() {
        let fault = |bytes: &[u8]| field(bytes).unwrap_err();
        assert_eq!(fault(b"\x00"), Fault::NumberZero);
        assert_eq!(fault(b"\x0f"), Fault::WireType(7));
        assert_eq!(fault(b"\x80\x80\x80\x80\x10"), Fault::NumberTooLarge);
        assert_eq!(fault(&[0x80; 11]), Fault::LongVarint);
        assert_eq!(fault(b"\x0a\x02x"), Fault::Short);
    }
}
