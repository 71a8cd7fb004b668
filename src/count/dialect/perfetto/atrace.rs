//! The markers that Android prints into ftrace, such as `B|1234|draw`, read as trace_processor does.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::slices::{Phase, Track};

#[derive(Clone, Copy)]
pub struct Marker<'a> {
    pub name: Option<&'a [u8]>,
    pub phase: Phase,
    pub track: Track,
    /// The process that the marker's thread says it is in, or 0 if it does not say.
    pub pid: u32,
}

impl<'a> Marker<'a> {
    #[inline(always)]
    fn on_thread(tid: u32, name: Option<&'a [u8]>, phase: Phase, pid: u32) -> Self {
        Self { name, phase, track: Track::Thread(tid), pid }
    }
}

fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// The process at the start of `text`, and what follows the bar after it.
#[inline(always)]
fn process_and_rest(text: &[u8]) -> (Option<u32>, &[u8]) {
    // Nine digits cannot overflow, and reading them here saves checking them as UTF-8.
    let digits = text.iter().take(9).take_while(|byte| byte.is_ascii_digit());
    let (count, process) =
        digits.fold((0, 0), |(count, sum), digit| (count + 1, sum * 10 + u32::from(digit - b'0')));
    match text[count..] {
        [] => ((count > 0).then_some(process), &[]),
        [b'|', ref rest @ ..] => ((count > 0).then_some(process), rest),
        _ => {
            let (first, rest) = split_at_bar(text);
            (number(first), rest)
        }
    }
}

#[inline(always)]
fn split_at_bar(text: &[u8]) -> (&[u8], &[u8]) {
    let bar = text.iter().position(|&byte| byte == b'|');
    bar.map_or((text, &[]), |bar| (&text[..bar], &text[bar + 1..]))
}

/// Whether what is `printed` may begin or end a slice.
#[inline(always)]
pub fn may_bound_slice(printed: &[u8]) -> bool {
    !matches!(printed, [b'C' | b'I' | b'N', ..])
}

/// The marker that the thread `tid` has `printed`, unless that is other text.
#[inline(always)]
pub fn parse(mut printed: &[u8], tid: u32) -> Option<Marker<'_>> {
    while let [rest @ .., b'\n' | 0] = printed {
        printed = rest;
    }
    let kind = *printed.first()?;
    let (process, rest) = process_and_rest(split_at_bar(printed).1);
    match kind {
        b'B' => {
            // The name of a slice is the whole rest, bars included.
            let name = if rest.is_empty() { b"[empty slice name]" } else { rest };
            Some(Marker::on_thread(tid, Some(name), Phase::Begin, process?))
        }
        b'E' => Some(Marker::on_thread(tid, None, Phase::End, process.unwrap_or(0))),
        _ => parse_fields(kind, process, rest, tid),
    }
}

/// A marker of another `kind` than a thread's begin or end, whose `rest` is fields between bars.
fn parse_fields(kind: u8, process: Option<u32>, rest: &[u8], tid: u32) -> Option<Marker<'_>> {
    let mut fields = rest
        .split(|&byte| byte == b'|' || byte == 0)
        .map(|field| Some(field).filter(|field| !field.is_empty()));
    let mut next = || fields.next().flatten();

    let instant = |name, pid| Marker::on_thread(tid, Some(name), Phase::Neither, pid);
    let asynchronous = |name, phase, track_name: &[u8], cookie: &[u8]| {
        let family = u64::from(matches!(kind, b'S' | b'F'));
        let seed =
            (number::<i64>(cookie)? as u64).rotate_left(33) ^ u64::from(process?) << 1 ^ family;
        Some(Marker {
            name,
            phase,
            track: Track::Asynchronous(xxh3_64_with_seed(track_name, seed)),
            pid: 0,
        })
    };
    match kind {
        b'I' => Some(instant(next()?, process?)),
        b'C' => {
            let name = next()?;
            process.and(number::<i64>(next()?)).map(|_| instant(name, 0))
        }
        b'N' => process.and(next()).and(next()).map(|name| instant(name, 0)),
        b'S' | b'F' => {
            let name = next()?;
            asynchronous(
                Some(name),
                if kind == b'S' { Phase::Begin } else { Phase::End },
                name,
                next()?,
            )
        }
        b'G' => {
            let track_name = next()?;
            asynchronous(Some(next()?), Phase::Begin, track_name, next()?)
        }
        // An old writer puts the slice's name before the cookie.
        b'H' => {
            let track_name = next()?;
            let third = next();
            asynchronous(None, Phase::End, track_name, next().or(third)?)
        }
        _ => None,
    }
}
