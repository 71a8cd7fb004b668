//! Converting a reading of any clock to the trace's own time.
//!
//! A snapshot says what several clocks showed at one moment. Most clocks are shared by a whole
//! machine, but a sequence, which is the packets of one writer, may also define its own.

use ahash::AHashMap;

use super::fields::{is_set, last_integer, payloads};

/// These two are the ids of built-in clocks.
pub const MONOTONIC: u32 = 3;
pub const BOOT_TIME: u32 = 6;

/// A chain of snapshots from a clock to the trace's own is followed this far.
const MAX_HOPS: usize = 3;
/// These bound the memory. Real traces have about ten clocks, and a snapshot every few seconds.
const MAX_CLOCKS_IN_SNAPSHOT: usize = 16;
const MAX_OFFSETS: usize = 200_000;

/// When a packet or an event happened.
#[derive(Clone, Copy)]
pub enum Moment {
    /// There is no timestamp.
    Unset,
    /// There is one, but its clock is unknown or it overflows.
    Unknown,
    /// Nanoseconds of the trace's own clock.
    At(i64),
}

impl Moment {
    #[inline]
    pub fn of(nanos: Option<i64>) -> Self {
        nanos.map_or(Self::Unknown, Self::At)
    }

    #[inline]
    pub fn nanos(self) -> Option<i64> {
        match self {
            Self::At(nanos) => Some(nanos),
            Self::Unset | Self::Unknown => None,
        }
    }
}

/// Whether `clock` is one of the ids that Perfetto leaves for each sequence to define.
pub fn is_of_sequence(clock: u32) -> bool {
    (64..128).contains(&clock)
}

/// What one clock showed at a snapshot.
#[derive(Clone, Copy)]
pub struct ClockReading {
    pub clock: u32,
    pub nanos: i64,
    unit_nanos: i64,
    /// Whether each timestamp in this clock is a delta from the one before.
    is_incremental: bool,
}

pub fn readings(snapshot: &[u8]) -> impl Iterator<Item = ClockReading> {
    const CLOCKS: u32 = 1;
    // In a clock.
    const ID: u32 = 1;
    const TIMESTAMP: u32 = 2;
    const IS_INCREMENTAL: u32 = 3;
    const UNIT_NANOS: u32 = 4;
    payloads(snapshot, CLOCKS).take(MAX_CLOCKS_IN_SNAPSHOT).filter_map(|clock| {
        let unit_nanos = last_integer(clock, UNIT_NANOS).unwrap_or(0).max(1) as i64;
        Some(ClockReading {
            clock: last_integer(clock, ID)? as u32,
            nanos: (last_integer(clock, TIMESTAMP).unwrap_or(0) as i64).checked_mul(unit_nanos)?,
            unit_nanos,
            is_incremental: is_set(clock, IS_INCREMENTAL),
        })
    })
}

/// A clock that one sequence has defined.
pub struct SequenceClock {
    /// Its reading at its last snapshot.
    start: ClockReading,
    /// The sum of its deltas since.
    elapsed_nanos: i64,
    /// The id of a shared clock, and the nanoseconds that it showed at that snapshot.
    anchor: Option<(u32, i64)>,
}

impl SequenceClock {
    pub fn id(&self) -> u32 {
        self.start.clock
    }

    pub fn is_incremental(&self) -> bool {
        self.start.is_incremental
    }

    /// Converts `timestamp` to a shared clock, and returns that clock's id and nanoseconds. If
    /// `moves_clock` is true, the next delta counts from this timestamp.
    #[inline]
    pub fn read(&mut self, timestamp: u64, moves_clock: bool) -> Option<(u32, i64)> {
        let nanos = (timestamp as i64).checked_mul(self.start.unit_nanos)?;
        let elapsed = if self.start.is_incremental {
            self.elapsed_nanos.checked_add(nanos)?
        } else {
            nanos.checked_sub(self.start.nanos)?
        };
        if moves_clock {
            self.elapsed_nanos = elapsed;
        }
        let (clock, at_start) = self.anchor?;
        Some((clock, at_start.checked_add(elapsed)?))
    }
}

/// How one shared clock relates to another.
struct ClockLink {
    to: u32,
    /// For each snapshot, in rising order: what the source clock showed, and what to add to that to
    /// get the time of the clock `to`.
    offsets: Vec<(i64, i64)>,
}

impl ClockLink {
    /// Converts by the last snapshot before `nanos`, or else by the first.
    fn convert(&self, nanos: i64) -> Option<i64> {
        let before = self.offsets.partition_point(|&(shown, _)| shown <= nanos);
        let &(_, offset) = self.offsets.get(before.saturating_sub(1))?;
        nanos.checked_add(offset)
    }
}

#[derive(Default)]
struct SharedClock {
    unit_nanos: i64,
    links: Vec<ClockLink>,
}

/// The clocks that all the sequences of a machine share.
#[derive(Default)]
pub struct SharedClocks {
    /// The clock of the trace's own time, if a snapshot has named one.
    trace_clock: Option<u32>,
    /// Each key is a machine and a clock.
    clocks: AHashMap<(u32, u32), SharedClock>,
    offset_count: usize,
}

impl SharedClocks {
    #[inline]
    fn trace_clock(&self) -> u32 {
        self.trace_clock.unwrap_or(BOOT_TIME)
    }

    /// Records a snapshot that a sequence has written, and updates `own`, which are the clocks that
    /// this sequence has defined.
    pub fn add_snapshot(&mut self, machine: u32, snapshot: &[u8], own: &mut Vec<SequenceClock>) {
        const PRIMARY_TRACE_CLOCK: u32 = 2;
        if let Some(clock @ 1..) = last_integer(snapshot, PRIMARY_TRACE_CLOCK) {
            self.trace_clock.get_or_insert(clock as u32);
        }
        let (of_sequence, shared): (Vec<_>, Vec<_>) =
            readings(snapshot).partition(|reading| is_of_sequence(reading.clock));
        for from in &shared {
            for to in shared.iter().filter(|to| to.clock != from.clock) {
                self.link(machine, from, to);
            }
        }
        // The anchor is the trace's clock if the snapshot has it, or else any shared clock.
        let of_trace_clock = shared.iter().find(|reading| reading.clock == self.trace_clock());
        let anchor = match of_trace_clock.or(shared.first()) {
            Some(reading) => Some((reading.clock, reading.nanos)),
            None => of_sequence.iter().find_map(|reading| anchor_by_earlier_snapshot(reading, own)),
        };
        for start in of_sequence {
            own.retain(|clock| clock.id() != start.clock);
            own.push(SequenceClock { start, elapsed_nanos: 0, anchor });
        }
    }

    /// Records the offset between two clocks of one snapshot. It is dropped unless `from` is later
    /// than in the last one recorded for this pair, so that the offsets stay sorted.
    fn link(&mut self, machine: u32, from: &ClockReading, to: &ClockReading) {
        if self.offset_count >= MAX_OFFSETS {
            return;
        }
        let Some(offset) = to.nanos.checked_sub(from.nanos) else { return };
        let clock = self.clocks.entry((machine, from.clock)).or_default();
        clock.unit_nanos = from.unit_nanos;
        let is_new = clock.links.iter().all(|link| link.to != to.clock);
        if is_new && clock.links.len() < MAX_CLOCKS_IN_SNAPSHOT {
            clock.links.push(ClockLink { to: to.clock, offsets: Vec::new() });
        }
        let Some(link) = clock.links.iter_mut().find(|link| link.to == to.clock) else { return };
        let offsets = &mut link.offsets;
        if offsets.last().is_none_or(|&(shown, _)| shown < from.nanos) {
            offsets.push((from.nanos, offset));
            self.offset_count += 1;
        }
    }

    /// The trace's time at a `timestamp` in the unit of a shared clock.
    #[inline]
    pub fn time_of_timestamp(&self, machine: u32, clock: u32, timestamp: u64) -> Option<i64> {
        let timestamp = i64::try_from(timestamp).ok()?;
        if clock == self.trace_clock() {
            return Some(timestamp);
        }
        let unit_nanos = self.clocks.get(&(machine, clock))?.unit_nanos;
        self.time_of(machine, clock, timestamp.checked_mul(unit_nanos)?)
    }

    /// The trace's time when a shared clock showed `nanos`, if any snapshots lead there.
    #[inline]
    pub fn time_of(&self, machine: u32, clock: u32, nanos: i64) -> Option<i64> {
        if clock == self.trace_clock() {
            return Some(nanos);
        }
        (1..=MAX_HOPS).find_map(|hops| self.convert(machine, clock, nanos, hops))
    }

    /// Converts to the trace's time by a chain of exactly `hops` links.
    fn convert(&self, machine: u32, clock: u32, nanos: i64, hops: usize) -> Option<i64> {
        let mut links = self.clocks.get(&(machine, clock))?.links.iter();
        if hops == 1 {
            return links.find(|link| link.to == self.trace_clock())?.convert(nanos);
        }
        links.find_map(|link| self.convert(machine, link.to, link.convert(nanos)?, hops - 1))
    }
}

/// The anchor for a `reading` in a snapshot that has no shared clock. It is the same clock's
/// previous anchor in `own`, moved on by the time that has passed since.
fn anchor_by_earlier_snapshot(reading: &ClockReading, own: &[SequenceClock]) -> Option<(u32, i64)> {
    let known = own.iter().find(|clock| clock.id() == reading.clock)?;
    let (shared_clock, at_start) = known.anchor?;
    let elapsed = reading.nanos.checked_sub(known.start.nanos)?;
    Some((shared_clock, at_start.checked_add(elapsed)?))
}
