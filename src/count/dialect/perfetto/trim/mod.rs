//! Trimming a trace so that what stays keeps its time, its duration, its name and its track.
//!
//! `fates` decides what goes from each packet. The survey runs it once to learn what the order of the
//! file hides: which end closes which slice, which kinds go entirely, and what stays in use.
//! The mender runs it again with that knowledge, and then passes on the deltas of what has gone.

mod deltas;
mod descriptors;
mod edits;
mod fates;
mod interned;
mod kernel;

use std::sync::Arc;

use self::deltas::Deltas;
use self::descriptors::{DescriptorUses, NeededDescriptors};
use self::fates::{Fates, Findings};
use self::interned::{InternedUses, UnusedEntries};
use super::fields::PACKET;
use super::pairing::Pairing;
use crate::count::dialect::{Matched, Mender, Mending, TrimSurvey};

pub const MENDING: Mending =
    Mending { holder: PACKET, survey: |released| Box::new(Survey::new(released)) };

/// The fields, and the types, that other packets cannot be read without.
pub const NEEDED: &[&str] = &[
    "perfetto.protos.TracePacket.interned_data",
    "perfetto.protos.TracePacket.track_descriptor",
    "perfetto.protos.TracePacket.process_descriptor",
    "perfetto.protos.TracePacket.thread_descriptor",
    "perfetto.protos.TracePacket.trace_packet_defaults",
    "perfetto.protos.TracePacket.clock_snapshot",
    "perfetto.protos.TracePacket.timestamp",
    "perfetto.protos.TracePacket.timestamp_clock_id",
    "perfetto.protos.TracePacket.trusted_packet_sequence_id",
    "perfetto.protos.TracePacket.sequence_flags",
    "perfetto.protos.TracePacket.incremental_state_cleared",
    "perfetto.protos.TracePacket.machine_id",
    "perfetto.protos.TrackEvent.type",
    "perfetto.protos.TrackEvent.track_uuid",
    "perfetto.protos.TrackEvent.timestamp_delta_us",
    "perfetto.protos.TrackEvent.timestamp_absolute_us",
    "perfetto.protos.FtraceEventBundle.cpu",
    "perfetto.protos.FtraceEvent.timestamp",
    "perfetto.protos.FtraceEvent.pid",
    super::COMPACT_SCHED_TYPE,
];

struct Survey {
    released: Vec<u32>,
    fates: Fates,
    uses: InternedUses,
    descriptors: DescriptorUses,
}

impl Survey {
    fn new(released: &[u32]) -> Self {
        let findings = Findings { released: released.to_vec(), ..Findings::none() };
        let fates = Fates::new(findings.into(), Some(Pairing::new(None)));
        Self {
            released: released.to_vec(),
            fates,
            uses: InternedUses::default(),
            descriptors: DescriptorUses::default(),
        }
    }
}

impl TrimSurvey for Survey {
    fn take(&mut self, message: Matched) {
        let packet = self.fates.decide(message);
        self.uses.take(&packet);
        self.descriptors.take(&packet);
    }

    fn miss(&mut self) {
        self.uses.has_missed = true;
        self.descriptors.needs_all = true;
    }

    fn finish(self: Box<Self>) -> (Box<dyn Mender>, Vec<String>) {
        let (findings, mut notes) = self.fates.into_findings(self.released);
        if self.uses.has_missed {
            notes.push(
                "a packet is too large or too packed to look into, so times after it may move"
                    .into(),
            );
        }
        let keeps_more_ends = findings.ends.values().any(|&goes| !goes);
        let unused = Unused {
            entries: self.uses.finish(keeps_more_ends),
            descriptors: self.descriptors.finish(keeps_more_ends),
        };
        (Box::new(TraceMender::new(findings.into(), unused.into())), notes)
    }
}

/// What only dropped events used.
struct Unused {
    entries: UnusedEntries,
    descriptors: NeededDescriptors,
}

struct TraceMender {
    findings: Arc<Findings>,
    unused: Arc<Unused>,
    fates: Fates,
    deltas: Deltas,
    /// The number of interned entries so far.
    entries: usize,
}

impl TraceMender {
    fn new(findings: Arc<Findings>, unused: Arc<Unused>) -> Self {
        let fates = Fates::new(findings.clone(), None);
        Self { findings, unused, fates, deltas: Deltas::default(), entries: 0 }
    }
}

impl Mender for TraceMender {
    fn mend(&mut self, message: Matched, out: &mut Vec<u8>) {
        let mut packet = self.fates.decide(message);
        self.unused.entries.cut(&mut packet, &mut self.entries);
        self.unused.descriptors.cut_others(&mut packet);
        packet.cut_if_empty();
        self.deltas.pass_on(&mut packet);
        packet.edits.apply(message.bytes, out);
    }

    fn restarted(&self) -> Box<dyn Mender> {
        Box::new(Self::new(self.findings.clone(), self.unused.clone()))
    }
}
