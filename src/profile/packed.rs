//! A compact form of a profile, for when several large ones must be kept and only one is used at a
//! time. Rows share their labels and kinds, and their figures are stored as varints.
//! `docs/performance.md` gives the gain.

use std::sync::Arc;

use ahash::AHashMap;

use super::{PathData, PathKind, PathTree, Profile, ROOT, RowId};
use crate::base::path::Label;
use crate::base::wire;
use crate::count::tally::Histogram;

/// Only this many entries of `kinds` are indexed for reuse. The labels that many rows
/// share come early, so indexing the later ones would only take time.
const MAX_SHARED_KINDS: usize = 20_000;

pub struct PackedProfile {
    /// All of the profile but the rows beneath its root.
    pub outline: Profile,
    /// The labels and kinds of the rows. Rows that have the same pair share an entry.
    kinds: Vec<(Label, Arc<PathKind>)>,
    /// For each row but the root, as varints: its index in `kinds`, `id - parent`, `end - id`, its
    /// count, its bytes and its compressed bytes. Its two histograms follow.
    numbers: Vec<u8>,
}

impl PackedProfile {
    pub fn new(mut profile: Profile) -> Self {
        let root = PathTree::new(profile.rows[ROOT].data.clone());
        let rows = std::mem::replace(&mut profile.rows, root);
        let mut kinds = Vec::new();
        let mut kind_indexes = AHashMap::new();
        let mut numbers = Vec::new();
        for (id, row) in rows.iter().enumerate().skip(1) {
            let key = (&row.label, &row.kind);
            let kind = kind_indexes.get(&key).copied().unwrap_or(kinds.len());
            if kind == kinds.len() {
                kinds.push((row.label.clone(), row.kind.clone()));
                if kind < MAX_SHARED_KINDS {
                    kind_indexes.insert(key, kind);
                }
            }
            for index in [kind, id - row.parent, row.end - id] {
                wire::put_varint(index as u64, &mut numbers);
            }
            for figure in [row.count, row.bytes, row.compressed_bytes] {
                wire::put_varint(figure, &mut numbers);
            }
            row.payloads.pack(&mut numbers);
            row.child_headers.pack(&mut numbers);
        }
        kinds.shrink_to_fit();
        Self { outline: profile, kinds, numbers }
    }

    pub fn unpacked(&self) -> Profile {
        let mut profile = self.outline.clone();
        let rows = &mut profile.rows;
        let mut rest = &self.numbers[..];
        while let Some(kind) = wire::take_varint(&mut rest) {
            let mut take = || wire::take_varint(&mut rest).unwrap_or(0);
            let (label, kind) = self.kinds[kind as usize].clone();
            let parent = rows.len() - take() as RowId;
            let end = rows.len() + take() as RowId;
            let data = PathData {
                kind,
                count: take(),
                bytes: take(),
                compressed_bytes: take(),
                payloads: Histogram::unpack(&mut rest),
                child_headers: Histogram::unpack(&mut rest),
            };
            let id = rows.push(parent, label, data);
            rows[id].end = end;
        }
        rows[ROOT].end = rows.len();
        profile
    }
}
