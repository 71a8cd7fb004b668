//! Adding what a saved profile has found, besides its counts, to a merge.

use std::path::Path;

use super::corrupt;
use super::format::{SavedCut, SavedDamage, SavedOverflowValue, SavedProfile};
use super::merge::{MergedNode, Merger};
use crate::base::error::Result;
use crate::base::remark::MAX_LISTED_DAMAGE;
use crate::base::wire::Tag;
use crate::count::tally::{
    DamageCause, DamageSite, ExternalData, InputPosition, MergedProfile, NodeId, OpenMessage,
    OverflowValue, Truncation, Unreadable,
};
use crate::input::ArchiveFacts;

/// Maps the file indexes and node numbers of one saved profile to those of the merge.
struct Renumbering<'n> {
    nodes: &'n [MergedNode],
    /// The number of files that the merge had before this profile, and the number in this profile.
    earlier_files: usize,
    files: usize,
}

impl Renumbering<'_> {
    fn node(&self, number: u32) -> Result<MergedNode> {
        self.nodes.get(number as usize).copied().ok_or_else(corrupt)
    }

    /// The node that `number` has become, unless it lies beyond the merge's depth.
    fn node_within_depth(&self, number: u32) -> Result<Option<NodeId>> {
        let merged = self.node(number)?;
        Ok(if merged.is_within_depth { Some(merged.node) } else { None })
    }

    fn damage(&self, saved: SavedDamage) -> Result<DamageSite> {
        if saved.file as usize >= self.files {
            return Err(corrupt());
        }
        let position =
            InputPosition { input: self.earlier_files + saved.file as usize, offset: saved.offset };
        let message_node = self.node(saved.node)?.node;
        Ok(DamageSite { position, line: saved.line, message_node, bytes: 0, reason: saved.reason })
    }
}

impl Merger {
    pub(super) fn add_findings(&mut self, saved: SavedProfile, nodes: &[MergedNode]) -> Result<()> {
        let earlier_files = self.tally.findings.inputs.len();
        let renumbering = Renumbering { nodes, earlier_files, files: saved.files.len() };
        self.count_toward_limit(&[saved.damage_count])?;
        // The rules say how one run chose its files, so they do not hold for a sum of several.
        self.tally.findings.baseline_rules =
            if earlier_files == 0 { saved.baseline_rules } else { None };
        for file in saved.files {
            self.count_toward_limit(&[file.messages, file.input_bytes, file.total_bytes])?;
            for data in &file.data_files {
                self.count_toward_limit(&[data.input_bytes])?;
            }
            self.tally.findings.inputs.push(file.into());
        }
        for archive in saved.archives {
            self.count_toward_limit(&[archive.input_bytes])?;
            let facts = ArchiveFacts {
                name: archive.name,
                path: archive.path,
                input_bytes: archive.input_bytes,
                repeated_name: archive.repeated_name,
            };
            self.tally.findings.archives.push(facts);
        }
        for truncation in saved.cuts {
            self.add_truncation(truncation, &renumbering)?;
        }
        for value in saved.overflow_values {
            self.add_overflow_value(value, &renumbering)?;
        }
        for warning in saved.warnings {
            let times = warning.times;
            self.count_toward_limit(&[times])?;
            self.tally.findings.warn(warning.remark(), times);
        }
        for (text, times) in saved.worded_warnings {
            self.count_toward_limit(&[times])?;
            self.tally.findings.warn(text, times);
        }
        let findings = &mut self.tally.findings;
        for split in saved.full_splits {
            findings.full_splits.extend(renumbering.node_within_depth(split)?);
        }
        for damage in saved.damage {
            findings.damage.push(renumbering.damage(damage)?);
        }
        let path_of = |damage: &DamageSite| Path::new(&findings.inputs[damage.position.input].path);
        findings.damage.sort_by_key(|damage| (path_of(damage), damage.position.offset));
        findings.damage.truncate(MAX_LISTED_DAMAGE);
        findings.damage_count += saved.damage_count;
        findings.lacks_descriptor_sets |= saved.lacks_descriptor_sets;
        findings.external += ExternalData {
            bytes: saved.external_bytes,
            references: saved.external_located,
            references_with_length: saved.external_measured,
        };
        findings.notes.extend(saved.notes);
        for merged in saved.merged_parts {
            let merged =
                MergedProfile { content_hash: merged.content_hash, name_hash: merged.name_hash };
            findings.merged_profiles.insert(merged);
        }
        self.types.extend(saved.types);
        self.descriptor_sets.extend(saved.descriptor_sets);
        Ok(())
    }

    fn add_overflow_value(
        &mut self,
        saved: SavedOverflowValue,
        renumbering: &Renumbering,
    ) -> Result<()> {
        let sizes = self.histogram(&saved.payloads)?;
        let Some(split) = renumbering.node_within_depth(saved.split)? else { return Ok(()) };
        let payloads = if sizes.count() > 0 { Some(sizes) } else { None };
        let value = OverflowValue { split, text: saved.text.into(), bytes: saved.bytes, payloads };
        self.tally.findings.overflow_values.push(value);
        Ok(())
    }

    fn add_truncation(&mut self, truncation: SavedCut, renumbering: &Renumbering) -> Result<()> {
        let DamageSite { position, message_node: part, reason, .. } =
            renumbering.damage(truncation.tail.ok_or_else(corrupt)?)?;
        self.count_toward_limit(&[truncation.tail_bytes])?;
        let mut messages = Vec::new();
        for open in truncation.messages {
            let node = match open.node {
                Some(number) => renumbering.node_within_depth(number)?,
                None => None,
            };
            if node.is_some_and(|node| open.header_bytes < self.tally[node].tag_bytes()) {
                return Err(corrupt());
            }
            // A header counts twice: in its own message, and among its parent's child headers.
            self.count_toward_limit(&[open.header_bytes, open.header_bytes])?;
            self.count_toward_limit(&[open.payload_bytes, open.child_header_bytes])?;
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
        let tail = Unreadable {
            offset: position.offset,
            bytes: truncation.tail_bytes,
            cause: DamageCause::Other(reason),
        };
        let truncation = Truncation {
            input: position.input,
            part,
            messages,
            tail,
            decoding_fault: truncation.decoding_fault,
        };
        self.tally.findings.truncations.push(truncation);
        Ok(())
    }
}
