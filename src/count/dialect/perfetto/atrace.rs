//! The markers that Android prints into ftrace, such as `B|1234|draw`.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::slices::{Phase, Track};

#[derive(Clone, Copy)]
pub struct Marker<'a> {
    pub name: Option<&'a [u8]>,
    pub phase: Phase,
    /// The track of an asynchronous slice. Any other is on that of its thread.
    pub track: Option<Track>,
    /// The process, as it is written, if the marker is one that a thread writes about itself.
    process: &'a [u8],
}

impl Marker<'_> {
    pub fn pid(&self) -> Option<u32> {
        str::from_utf8(self.process).ok()?.parse().ok().filter(|&pid| pid > 0)
    }
}

#[inline]
pub fn parse(printed: &[u8]) -> Option<Marker<'_>> {
    let mut parts = printed.trim_ascii_end().split(|&byte| byte == b'|');
    let kind = parts.next()?;
    let process = parts.next().unwrap_or_default();
    let marker = |name, phase| Marker { name, phase, track: None, process: &[] };
    let on_track = |track: &[u8], cookie: &[u8]| {
        Some(Track::Asynchronous(xxh3_64_with_seed(
            track,
            xxh3_64_with_seed(cookie, xxh3_64(process)),
        )))
    };
    Some(match kind {
        b"B" => Marker { process, ..marker(Some(parts.next()?), Phase::Begin) },
        b"E" => marker(None, Phase::End),
        // A counter, an instant, and both ends of an asynchronous slice carry their name.
        b"C" | b"I" | b"S" | b"F" => marker(Some(parts.next()?), Phase::Neither),
        b"N" => marker(Some(parts.nth(1)?), Phase::Neither),
        b"G" => {
            let track = parts.next()?;
            let name = parts.next()?;
            Marker {
                track: on_track(track, parts.next_back()?),
                ..marker(Some(name), Phase::Begin)
            }
        }
        b"H" => Marker {
            track: on_track(parts.next()?, parts.next_back()?),
            ..marker(None, Phase::End)
        },
        _ => return None,
    })
}
