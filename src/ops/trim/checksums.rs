//! Verifying the data checksums of TFRecords, which the walk itself does not read.

use crate::base::remark::MAX_LISTED_DAMAGE;
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark, with_their_bytes};
use crate::count::tally::{DamageSite, Findings, InputPosition, NodeId};
use crate::input::framing::{self, Framer};

const CHECKSUM_BYTES: usize = 4;

#[derive(Default)]
pub struct ChecksumVerifier {
    /// Whether the current input has checksums. Some writers leave them all blank.
    has_checksums: bool,
    /// The index of the current input, and the offset in it.
    position: InputPosition,
    record_offset: u64,
    /// The CRC of the current record's message so far. It is `None` if the message holds compressed
    /// packets, since a listener gets their inflated bytes and not the stored ones.
    crc: Option<u32>,
    mismatches: u64,
    first_mismatches: Vec<InputPosition>,
}

impl ChecksumVerifier {
    pub fn add_damage(self, findings: &mut Findings) {
        findings.damage_count += self.mismatches;
        for position in self.first_mismatches {
            let reason =
                "a TFRecord's data does not match its checksum; the data is corrupt here".into();
            let message_node = NodeId::ROOT;
            findings.list_damage(DamageSite {
                position,
                line: None,
                message_node,
                bytes: 0,
                reason,
            });
        }
    }

    fn verify(&mut self, stored: &[u8]) {
        let Some(crc) = self.crc.take() else { return };
        // A checksum that is cut short is damage already.
        if stored.len() == CHECKSUM_BYTES && stored != framing::stored_checksum(crc) {
            self.mismatches += 1;
            if self.first_mismatches.len() < MAX_LISTED_DAMAGE {
                self.first_mismatches
                    .push(InputPosition { offset: self.record_offset, ..self.position });
            }
        }
    }
}

impl Listener for ChecksumVerifier {
    fn begin_input(&mut self, framer: Framer) {
        self.has_checksums = framer.has_checksums;
    }

    fn hear(&mut self, _: &Paths, marks: &[Mark], heard: &[u8]) {
        if !self.has_checksums {
            return;
        }
        for (mark, bytes) in with_their_bytes(marks, heard) {
            match mark.role {
                ByteRole::Prefix => self.record_offset = self.position.offset,
                ByteRole::Begin => self.crc = Some(0),
                ByteRole::Inflated(_) => self.crc = None,
                ByteRole::Suffix => self.verify(bytes),
                _ => self.crc = self.crc.map(|crc| crc32c::crc32c_append(crc, bytes)),
            }
            self.position.offset += u64::from(mark.length);
        }
    }

    fn end_input(&mut self) {
        self.position = InputPosition { input: self.position.input + 1, offset: 0 };
        self.crc = None;
    }
}
