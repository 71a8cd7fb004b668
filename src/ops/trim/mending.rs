//! The listeners that show each packet of a trace to its dialect. One pass surveys what the packets
//! need from each other. In each later pass, the dialect's mender rewrites them.

use super::dropped_paths::DroppedPaths;
use super::kept_matches::KeptMatches;
use super::packets::{PacketProgress, Packets};
use crate::count::dialect::{Mender, Mending, TrimSurvey};
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark, with_their_bytes};
use crate::count::tally::NodeId;
use crate::input::framing::Framer;

pub struct PacketSurvey<'a> {
    packets: Packets<'a>,
    mending: &'static Mending,
    survey: Box<dyn TrimSurvey>,
    /// For each input that has ended: its mender, or why the trim would change its meaning.
    pub results: Vec<Result<Box<dyn Mender>, String>>,
}

impl<'a> PacketSurvey<'a> {
    pub fn new(dropped: &'a DroppedPaths, mending: &'static Mending) -> Self {
        let survey = (mending.survey)();
        Self { packets: Packets::new(dropped), mending, survey, results: Vec::new() }
    }
}

impl Listener for PacketSurvey<'_> {
    fn begin_input(&mut self, _: Framer) {}

    fn hear(&mut self, paths: &Paths, marks: &[Mark], heard: &[u8]) {
        self.packets.catch_up(paths);
        for (mark, bytes) in with_their_bytes(marks, heard) {
            match self.packets.take(mark, bytes) {
                PacketProgress::NoPacket | PacketProgress::Held => {}
                PacketProgress::TooLarge => self.survey.note_oversized_packet(),
                PacketProgress::Completed => self.survey.take(self.packets.last(heard)),
            }
        }
        self.packets.end_run(heard);
    }

    fn end_input(&mut self) {
        self.packets.end_input();
        let survey = std::mem::replace(&mut self.survey, (self.mending.survey)());
        self.results.push(survey.finish());
    }
}

/// Passes each packet on as one leaf, as rewritten by the mender. All other bytes pass unchanged.
pub struct MendedPackets<'a, L> {
    pub inner: L,
    pub kept_matches: KeptMatches<'a>,
    packets: Packets<'a>,
    /// The menders of the inputs that have not begun yet. There are none if nothing is mended.
    later_menders: std::slice::Iter<'a, Box<dyn Mender>>,
    mender: Option<Box<dyn Mender>>,
}

impl<'a, L> MendedPackets<'a, L> {
    pub fn new(dropped: &'a DroppedPaths, menders: &'a [Box<dyn Mender>], inner: L) -> Self {
        Self {
            inner,
            kept_matches: KeptMatches::new(&dropped.matches),
            packets: Packets::new(dropped),
            later_menders: menders.iter(),
            mender: None,
        }
    }
}

impl<L: Listener> Listener for MendedPackets<'_, L> {
    fn begin_input(&mut self, framer: Framer) {
        self.mender = self.later_menders.next().map(|mender| mender.restarted());
        self.inner.begin_input(framer);
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], heard: &[u8]) {
        let Some(mender) = &mut self.mender else { return self.inner.hear(paths, marks, heard) };
        self.packets.catch_up(paths);
        let mut new_marks = Vec::new();
        let mut new_bytes = Vec::with_capacity(heard.len());
        for (mark, bytes) in with_their_bytes(marks, heard) {
            let taken = self.packets.take(mark, bytes);
            if taken == PacketProgress::NoPacket || taken == PacketProgress::TooLarge {
                new_marks.push(mark);
                new_bytes.extend_from_slice(bytes);
                continue;
            }
            self.kept_matches.take(mark, self.packets.lookup.of(mark.node));
            if taken == PacketProgress::Completed {
                let packet = self.packets.last(heard);
                let start = new_bytes.len();
                mender.mend(packet, &mut new_bytes);
                let length = new_bytes.len() - start;
                self.kept_matches.end_packet(packet.bytes.len().saturating_sub(length) as u64);
                // No pattern drops the root's node, so the editor keeps this leaf.
                let length = length as u32;
                new_marks.push(Mark { node: NodeId::ROOT, length, role: ByteRole::Leaf });
            }
        }
        self.packets.end_run(heard);
        self.inner.hear(paths, &new_marks, &new_bytes);
    }

    fn end_input(&mut self) {
        // A truncated packet is not passed on. `u64::MAX` says that all its matches have gone.
        self.kept_matches.end_packet(u64::MAX);
        self.packets.end_input();
        self.inner.end_input();
    }
}
