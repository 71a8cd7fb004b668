//! The model's reader of the wire format: one message into a list of occurrences.

/// The payload of a message. `end` is as declared, and may lie past the end of the input.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    /// The number of the group whose end tag closes it.
    pub group: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Occurrence {
    pub number: u64,
    pub wire_type: u64,
    pub offset: usize,
    pub payload: Span,
    /// Where the payload's bytes end, and where the field's do.
    pub payload_end: usize,
    pub next: usize,
    /// Whether the input ends inside a declared length.
    pub is_cut: bool,
    /// Whether the occurrence is neither cut nor a group that is never closed.
    pub is_whole: bool,
}

pub enum Ending {
    Whole,
    EndTag {
        at: usize,
        next: usize,
    },
    Unreadable {
        at: usize,
    },
    /// The message ends inside its last field, which reports it.
    InLastField,
}

impl Occurrence {
    pub fn payload_bytes(&self) -> usize {
        self.payload_end - self.payload.start
    }

    pub fn header_bytes(&self) -> usize {
        self.next - self.offset - self.payload_bytes()
    }
}

/// The value of the varint at `at`, and where it ends.
pub fn varint(data: &[u8], at: usize, end: usize) -> Option<(u64, usize)> {
    let bytes = &data[at..end.min(data.len())];
    let length = bytes.iter().take(10).position(|&byte| byte < 0x80)? + 1;
    let digits = bytes[..length].iter().rev();
    Some((digits.fold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)), at + length))
}

/// The tag at `at`, and where its payload begins and ends.
fn header(data: &[u8], at: usize, end: usize) -> Option<(u64, usize, usize)> {
    let (tag, after) = varint(data, at, end).filter(|&(tag, _)| (8..1 << 32).contains(&tag))?;
    let (length, start) = match tag & 7 {
        0 => ((varint(data, after, end)?.1 - after) as u64, after),
        1 => (8, after),
        2 => varint(data, after, end)?,
        3 | 4 => (0, after),
        5 => (4, after),
        _ => return None,
    };
    let payload_end = start.saturating_add(length as usize).min(usize::MAX - 1);
    (payload_end <= end).then_some((tag, start, payload_end))
}

pub fn message(data: &[u8], span: Span) -> (Vec<Occurrence>, Ending) {
    let mut fields = Vec::new();
    let mut at = span.start;
    let arrived = span.end.min(data.len());
    while at < arrived {
        let Some((tag, start, end)) = header(data, at, span.end) else {
            return (fields, Ending::Unreadable { at });
        };
        let number = tag >> 3;
        let wire_type = tag & 7;
        let is_cut = end > arrived;
        let mut payload = Span { start, end, group: None };
        let mut payload_end = end.min(arrived);
        let mut next = end.min(arrived);
        let mut is_whole = !is_cut;
        if wire_type == 4 && span.group == Some(number) {
            return (fields, Ending::EndTag { at, next });
        } else if wire_type == 4 {
            return (fields, Ending::Unreadable { at });
        } else if wire_type == 3 {
            payload = Span { start, end: span.end, group: Some(number) };
            (payload_end, next, is_whole) = match message(data, payload).1 {
                Ending::EndTag { at, next } => (at, next, true),
                _ => (arrived, arrived, false),
            };
        }
        let offset = at;
        fields.push(Occurrence {
            number,
            wire_type,
            offset,
            payload,
            payload_end,
            next,
            is_cut,
            is_whole,
        });
        if !is_whole {
            return (fields, Ending::InLastField);
        }
        at = next;
    }
    let is_whole = span.group.is_none() && (span.end == arrived || span.end == usize::MAX);
    (fields, if is_whole { Ending::Whole } else { Ending::Unreadable { at } })
}
