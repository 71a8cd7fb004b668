//! The markers that Android prints into ftrace, and those that drivers write as events of their
//! own. They are read as trace_processor reads them.
//!
//! A marker is a letter, a pid and more parts, with bars between them. `B|1234|draw` begins the
//! slice `draw` on the thread that prints it, and `E|1234` ends that slice.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::slices::{SliceEdge, SliceLabel, TrackKind, track_id};
use crate::base::wire;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Begin,
    End,
    /// The marker is an instant or the value of a counter.
    Neither,
}

#[derive(Clone, Copy)]
pub struct Marker<'a> {
    pub name: Option<&'a [u8]>,
    /// The process of the thread that wrote the marker, or 0 if the marker does not tell.
    pub pid: u32,
    phase: Phase,
    track_kind: TrackKind,
    track_number: u64,
}

impl<'a> Marker<'a> {
    #[inline(always)]
    fn on_thread(tid: u32, name: Option<&'a [u8]>, phase: Phase, pid: u32) -> Self {
        Self { name, pid, phase, track_kind: TrackKind::AtraceThread, track_number: tid.into() }
    }

    /// Where the marker begins or ends a slice, if it does either.
    #[inline(always)]
    pub fn edge(&self, machine: u32) -> Option<SliceEdge> {
        if self.phase == Phase::Neither {
            return None;
        }
        Some(SliceEdge {
            is_end: self.phase == Phase::End,
            track: track_id(machine, self.track_kind, self.track_number),
            label: SliceLabel { pid: self.pid, ..SliceLabel::default() },
        })
    }
}

fn parse_number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// The pid at the start of `text`, and what follows the bar after it.
#[inline(always)]
fn pid_and_rest(text: &[u8]) -> (Option<u32>, &[u8]) {
    // Nine digits cannot overflow, and reading them here saves checking them as UTF-8.
    let mut digits = 0;
    let mut process = 0;
    while digits < 9
        && let Some(digit @ b'0'..=b'9') = text.get(digits)
    {
        process = process * 10 + u32::from(digit - b'0');
        digits += 1;
    }
    match text[digits..] {
        [] if digits > 0 => (Some(process), &[]),
        [b'|', ref rest @ ..] if digits > 0 => (Some(process), rest),
        _ => {
            let (first, rest) = split_at_bar(text);
            (parse_number(first), rest)
        }
    }
}

#[inline(always)]
fn split_at_bar(text: &[u8]) -> (&[u8], &[u8]) {
    match text.iter().position(|&byte| byte == b'|') {
        Some(bar) => (&text[..bar], &text[bar + 1..]),
        None => (text, &[]),
    }
}

/// The marker that the thread `tid` has `printed`, unless that is other text.
#[inline(always)]
pub fn parse(mut printed: &[u8], tid: u32) -> Option<Marker<'_>> {
    while let [rest @ .., b'\n' | 0] = printed {
        printed = rest;
    }
    let letter = *printed.first()?;
    let (_, after_letter) = split_at_bar(printed);
    let (process, rest) = pid_and_rest(after_letter);
    match letter {
        b'B' => {
            // The name of a slice is the whole rest, bars included.
            let name = if rest.is_empty() { b"[empty slice name]" } else { rest };
            Some(Marker::on_thread(tid, Some(name), Phase::Begin, process?))
        }
        b'E' => Some(Marker::on_thread(tid, None, Phase::End, process.unwrap_or(0))),
        _ => parse_other_letter(letter, process?, rest, tid),
    }
}

/// Reads a marker of any letter but `B` and `E`. Its `rest` is what follows the pid.
fn parse_other_letter(letter: u8, process: u32, rest: &[u8], tid: u32) -> Option<Marker<'_>> {
    let mut parts = rest.split(|&byte| byte == b'|' || byte == 0);
    let mut next_part = || parts.next().filter(|part| !part.is_empty());
    let first = next_part()?;
    let second = next_part();
    let instant = |name, pid| Marker::on_thread(tid, Some(name), Phase::Neither, pid);
    // An asynchronous slice lies on no thread. Its track is a hash of the first part, the pid and
    // the cookie, which is a number that tells overlapping slices apart. The first part names the
    // slice for `S` and `F`, but the track for `G` and `H`, so the hash keeps those apart too.
    let asynchronous = |name, phase, cookie: &[u8]| {
        let is_named_by_slice = matches!(letter, b'S' | b'F');
        let cookie = parse_number::<i64>(cookie)? as u64;
        let of_process = (u64::from(process) << 1) | u64::from(is_named_by_slice);
        // The rotation moves the cookie's low bits above the 33 bits of `of_process`.
        let seed = cookie.rotate_left(33) ^ of_process;
        let track_number = xxh3_64_with_seed(first, seed);
        Some(Marker { name, pid: 0, phase, track_kind: TrackKind::AtraceAsync, track_number })
    };
    match letter {
        // `I|pid|name` is an instant, `C|pid|name|value` a counter, and `N|pid|track|name` an
        // instant on a named track. Only in `I` is the pid taken as the thread's process.
        b'I' => Some(instant(first, process)),
        b'C' if parse_number::<i64>(second?).is_some() => Some(instant(first, 0)),
        b'N' => Some(instant(second?, 0)),
        // `S|pid|name|cookie` begins a slice, and the same with `F` ends it.
        b'S' => asynchronous(Some(first), Phase::Begin, second?),
        b'F' => asynchronous(Some(first), Phase::End, second?),
        // `G|pid|track|name|cookie` begins a slice, and `H|pid|track|cookie` ends it. An old writer
        // puts the name before the cookie in `H` too.
        b'G' => asynchronous(Some(second?), Phase::Begin, next_part()?),
        b'H' => asynchronous(None, Phase::End, next_part().or(second)?),
        _ => None,
    }
}

/// The numbers of the fields of a driver's marker event. A field that the event lacks has 0.
pub struct DriverFields {
    name: u32,
    pid: u32,
    /// The field that holds the marker's letter, such as `B` or `E`.
    letter: u32,
    /// The field that says whether a marker with no letter is a begin or an end.
    is_begin: u32,
    /// The event `zero` has a bit for each sort of marker here, in place of a letter.
    flags: u32,
}

/// The fields of a driver's marker event, or `None` for any other event. `kind` is the event's
/// field number in `FtraceEvent`.
#[inline(always)]
pub fn driver_fields(kind: u32) -> Option<DriverFields> {
    const NONE: DriverFields = DriverFields { name: 0, pid: 0, letter: 0, is_begin: 0, flags: 0 };
    Some(match kind {
        // `tracing_mark_write`
        80 => DriverFields { name: 2, pid: 1, is_begin: 3, ..NONE },
        // `zero`
        331 => DriverFields { name: 2, pid: 3, flags: 1, ..NONE },
        // `sde_tracing_mark_write`
        333 => DriverFields { name: 2, pid: 1, letter: 3, is_begin: 5, ..NONE },
        // `dpu_tracing_mark_write`, whose pid trace_processor does not trust
        348 => DriverFields { name: 4, letter: 5, ..NONE },
        // `g2d_tracing_mark_write` and `panel_write_generic`
        349 | 490 => DriverFields { name: 4, pid: 1, letter: 5, ..NONE },
        // `mali_tracing_mark_write`
        350 => DriverFields { name: 1, pid: 2, letter: 3, ..NONE },
        // `lwis_tracing_mark_write`
        467 => DriverFields { name: 4, pid: 3, letter: 2, ..NONE },
        // `samsung_tracing_mark_write`
        484 => DriverFields { name: 2, pid: 1, letter: 4, ..NONE },
        _ => return None,
    })
}

impl DriverFields {
    /// The marker in the payload of an `event` that the thread `tid` has written.
    pub fn read<'a>(&self, event: &'a [u8], tid: u32) -> Option<Marker<'a>> {
        let mut name = None;
        let mut pid = 0;
        let mut letter = 0;
        let mut implied_letter = None;
        for field in wire::fields(event).quickly() {
            let number = field.tag.number();
            let value = field.varint().unwrap_or(0);
            if number == self.name {
                name = Some(field.payload);
            } else if number == self.pid {
                pid = value as u32;
            } else if number == self.letter {
                letter = value as u8;
            } else if number == self.is_begin {
                implied_letter = Some(if value > 0 { b'B' } else { b'E' });
            } else if number == self.flags {
                // The three lowest bits stand for a begin, an end and a counter.
                implied_letter = b"BEC".get(value.trailing_zeros() as usize).copied();
            }
        }
        if letter == 0 {
            letter = implied_letter?;
        }
        match letter {
            b'B' => Some(Marker::on_thread(tid, name, Phase::Begin, pid)),
            b'E' => Some(Marker::on_thread(tid, None, Phase::End, pid)),
            b'I' => Some(Marker::on_thread(tid, name, Phase::Neither, pid)),
            // The process of a counter need not be that of the thread.
            b'C' => Some(Marker::on_thread(tid, name, Phase::Neither, 0)),
            _ => None,
        }
    }
}
