//! Adding what a saved profile has found, besides its counts, to a merge.

use std::path::Path;

use super::format::{SavedCut, SavedDamage, SavedProfile};
use super::merge::{MergedNode, Merger, corrupt};
use crate::base::error::Result;
use crate::base::remark::MAX_LISTED_DAMAGE;
use crate::base::wire::Tag;
use crate::count::tally::{
    Cause, Cut, DamagedPlace, ExternalData, MergedPart, NodeId, OpenMessage, OverflowValue, Place,
    Unreadable,
};
use crate::input::ArchiveFacts;

/// Where the files and the nodes of one saved profile have gone in the merge.
struct Renumbering<'n> {
    nodes: &'n [MergedNode],
    earlier_files: usize,
    files: usize,
}

impl Renumbering<'_> {
    fn node(&self, number: u32) -> Result<MergedNode> {
        self.nodes.get(number as usize).copied().ok_or_else(corrupt)
    }

    /// The node that `number` has become, unless it lies beyond the merge's depth.
    fn counting_node(&self, number: u32) -> Result<Option<NodeId>> {
        self.node(number).map(|merged| merged.counts.then_some(merged.node))
    }

    fn damage(&self, saved: SavedDamage) -> Result<DamagedPlace> {
        if saved.file as usize >= self.files {
            return Err(corrupt());
        }
        let place = Place { input: self.earlier_files + saved.file as usize, offset: saved.offset };
        Ok(DamagedPlace {
            place,
            holder: self.node(saved.node)?.node,
            bytes: 0,
            reason: saved.reason,
        })
    }
}

impl Merger {
    pub(super) fn add_findings(&mut self, saved: SavedProfile, nodes: &[MergedNode]) -> Result<()> {
        let earlier_files = self.tally.findings.inputs.len();
        let renumbering = Renumbering { nodes, earlier_files, files: saved.files.len() };
        self.weigh([saved.damage_count])?;
        // A sum of several is the baseline of no check.
        self.tally.findings.baseline_rules =
            if earlier_files == 0 { saved.baseline_rules } else { None };
        for file in saved.files {
            self.weigh([file.messages, file.input_bytes, file.total_bytes])?;
            self.weigh(file.data_files.iter().map(|data| data.input_bytes))?;
            self.tally.findings.inputs.push(file.into());
        }
        for archive in saved.archives {
            self.weigh([archive.input_bytes])?;
            let facts = ArchiveFacts {
                name: archive.name,
                input_bytes: archive.input_bytes,
                repeated_name: archive.repeated_name,
            };
            self.tally.findings.archives.push(facts);
        }
        for cut in saved.cuts {
            self.add_cut(cut, &renumbering)?;
        }
        for value in saved.overflow_values {
            let payloads = Some(self.histogram(&value.payloads)?).filter(|sizes| sizes.count() > 0);
            if let Some(split) = renumbering.counting_node(value.split)? {
                let value =
                    OverflowValue { split, text: value.text.into(), bytes: value.bytes, payloads };
                self.tally.findings.overflow_values.push(value);
            }
        }
        let worded = saved.worded_warnings.into_iter().map(|(text, times)| (text.into(), times));
        let typed = saved.warnings.into_iter().map(|warning| (warning.times, warning.remark()));
        for (warning, times) in typed.map(|(times, remark)| (remark, times)).chain(worded) {
            self.weigh([times])?;
            self.tally.findings.warn(warning, times);
        }
        let findings = &mut self.tally.findings;
        for split in saved.full_splits {
            findings.full_splits.extend(renumbering.counting_node(split)?);
        }
        for damage in saved.damage {
            findings.damage.push(renumbering.damage(damage)?);
        }
        let path_of = |damage: &DamagedPlace| Path::new(&findings.inputs[damage.place.input].path);
        findings.damage.sort_by_key(|damage| (path_of(damage), damage.place.offset));
        findings.damage.truncate(MAX_LISTED_DAMAGE);
        findings.damage_count += saved.damage_count;
        findings.lacks_descriptor_sets |= saved.lacks_descriptor_sets;
        findings.external += ExternalData {
            bytes: saved.external_bytes,
            located: saved.external_located,
            measured: saved.external_measured,
        };
        findings.notes.extend(saved.notes);
        for part in saved.merged_parts {
            findings
                .merged_parts
                .insert(MergedPart { content_hash: part.content_hash, name_hash: part.name_hash });
        }
        self.types.extend(saved.types);
        self.descriptor_sets.extend(saved.descriptor_sets);
        Ok(())
    }

    fn add_cut(&mut self, cut: SavedCut, renumbering: &Renumbering) -> Result<()> {
        let DamagedPlace { place, holder: part, reason, .. } =
            renumbering.damage(cut.tail.ok_or_else(corrupt)?)?;
        self.weigh([cut.tail_bytes])?;
        let mut messages = Vec::new();
        for open in cut.messages {
            let node = open.node.map(|node| renumbering.counting_node(node)).transpose()?.flatten();
            if node.is_some_and(|node| open.header_bytes < self.tally[node].tag_bytes()) {
                return Err(corrupt());
            }
            // A header counts twice: in its own message, and among the headers of the one around it.
            self.weigh([
                open.header_bytes,
                open.header_bytes,
                open.payload_bytes,
                open.child_header_bytes,
            ])?;
            messages.push(OpenMessage {
                node,
                tag: Tag(open.tag),
                offset: open.offset,
                header: open.header_bytes,
                prefix: 0,
                declared: open.declared_bytes,
                payload: open.payload_bytes,
                child_headers: open.child_header_bytes,
            });
        }
        let tail =
            Unreadable { offset: place.offset, bytes: cut.tail_bytes, cause: Cause::Other(reason) };
        let cut =
            Cut { input: place.input, part, messages, tail, decoding_fault: cut.decoding_fault };
        self.tally.findings.cuts.push(cut);
        Ok(())
    }
}
