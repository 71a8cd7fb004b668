//! How well a sample fits a message type. Occurrences count, not bytes: by bytes, any file with
//! one large field fits any type that has a `bytes` field of that number.

use std::hash::{DefaultHasher, Hash, Hasher};

use ahash::AHashSet;

use super::outline::{Occurrences, Outline};
use crate::base::wire;
use crate::count::dialect::{Dialect, Evidence};
use crate::schema::{Definitions, Field, Kind, MessageId, Root, Scalar, scalar_wire_type};

const MAX_LEVELS: usize = 100;
/// Weak evidence is enough for a type that recognises this many distinct fields.
const MANY_FIELDS: usize = 6;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Score {
    /// The number of the schema's fields that were recognised.
    pub recognised_fields: usize,
    /// The count of occurrences whose field number the type knows, plus the damaged messages.
    pub checked_occurrences: u64,
    /// How many of `checked_occurrences` count against the type: wrong wire types, damage other
    /// than truncation, strings that are not text, and packed runs that end inside an element.
    pub mismatches: u64,
    /// A type fits if it recognises a field, and at most 1% of the occurrences whose number it
    /// knows count against it. A built-in type must also show its evidence, and know half of the
    /// bytes unless that evidence is conclusive.
    pub fits: bool,
    /// Whether the type's evidence leaves no doubt, whatever else the sample holds.
    pub is_conclusive: bool,
    /// Whether the type knows every field, and nothing counts against it.
    pub is_complete: bool,
}

impl Score {
    /// Whether the sample looks like a message of the type, be it a damaged one. Two fields are
    /// enough if no more than a third of the occurrences count against it.
    pub fn resembles(&self) -> bool {
        self.fits
            || (self.recognised_fields >= 2 && self.mismatches * 3 <= self.checked_occurrences)
    }
}

struct Scorer<'d> {
    definitions: &'d Definitions,
    has_binary_strings: bool,
    score: Score,
    unknown_bytes: u64,
    /// Each recognised field, as its message type and its number.
    recognised: AHashSet<(MessageId, u32)>,
    /// A hash of each path that was recognised, if those are wanted.
    paths: Option<AHashSet<u64>>,
}

/// Scores `root` against a sample. A built-in type fits only with some `evidence` of its format,
/// while a type from the user's schema (`is_user_type`) needs none.
pub fn score(root: &Root, outline: &Outline, evidence: Evidence, is_user_type: bool) -> Score {
    let Scorer { score, unknown_bytes, .. } = Scorer::run(root, outline, None);
    let top_level: u64 = outline.fields.iter().map(|field| field.count).sum();
    let is_conclusive = evidence == Evidence::Conclusive && score.mismatches <= top_level / 2;
    let knows_half = unknown_bytes <= outline.bytes() / 2;
    let least_evidence =
        if score.recognised_fields >= MANY_FIELDS { Evidence::Weak } else { Evidence::Strong };
    let has_enough_evidence = knows_half && evidence >= least_evidence;
    let is_consistent =
        score.recognised_fields > 0 && score.mismatches * 100 <= score.checked_occurrences;
    Score {
        fits: is_conclusive || (is_consistent && (is_user_type || has_enough_evidence)),
        is_conclusive,
        is_complete: is_consistent && score.mismatches == 0 && unknown_bytes == 0,
        ..score
    }
}

/// A hash of each path that `root` gives the sample. Types with equal sets give the same report.
pub fn paths(root: &Root, outline: &Outline) -> AHashSet<u64> {
    Scorer::run(root, outline, Some(AHashSet::new())).paths.unwrap_or_default()
}

impl<'d> Scorer<'d> {
    fn run(root: &'d Root, outline: &Outline, paths: Option<AHashSet<u64>>) -> Self {
        let mut scorer = Self {
            definitions: &root.definitions,
            has_binary_strings: Dialect::of_root(root.name())
                .is_some_and(|dialect| dialect.has_binary_strings),
            score: Score::default(),
            unknown_bytes: 0,
            recognised: AHashSet::new(),
            paths,
        };
        scorer.message(root.message, outline, 0, 0);
        scorer.score.recognised_fields = scorer.recognised.len();
        scorer
    }

    /// How many of the `occurrences` cannot be of `field`.
    fn misfits(&self, field: &Field, occurrences: &Occurrences) -> u64 {
        match (&field.kind, occurrences.tag.wire_type()) {
            (_, wire_type) if !field.accepts(wire_type) => occurrences.count,
            (Kind::Scalar(Scalar::String), _) if self.has_binary_strings => 0,
            (Kind::Scalar(Scalar::String), _) => occurrences.not_text(),
            (Kind::Scalar(Scalar::Bytes), _) => 0,
            (&Kind::Scalar(scalar), wire::LENGTH) => {
                occurrences.not_packed(scalar_wire_type(scalar))
            }
            (Kind::Enum(_), wire::LENGTH) => occurrences.not_packed(wire::VARINT),
            _ => 0,
        }
    }

    /// Scores the messages of type `id` in `outline`. `path` is the hash of their field path.
    fn message(&mut self, id: MessageId, outline: &Outline, path: u64, level: usize) {
        self.score.checked_occurrences += outline.damaged;
        self.score.mismatches += outline.damaged;
        for occurrences in &outline.fields {
            let Some(field) = self.definitions[id].field(occurrences.tag.number()) else {
                self.unknown_bytes = self.unknown_bytes.saturating_add(occurrences.bytes);
                continue;
            };
            let misfits = self.misfits(field, occurrences);
            self.score.checked_occurrences += occurrences.count;
            self.score.mismatches += misfits;
            if misfits == occurrences.count {
                self.unknown_bytes = self.unknown_bytes.saturating_add(occurrences.bytes);
                continue;
            }
            self.recognised.insert((id, field.number));
            let path = self.note_path(path, field);
            if level < MAX_LEVELS
                && let Some(inner) = field.message()
            {
                self.message(inner, occurrences.inside(), path, level + 1);
            }
        }
    }

    /// Keeps and returns the hash of the path from `parent` to `field`, if paths are wanted.
    fn note_path(&mut self, parent: u64, field: &Field) -> u64 {
        let Some(paths) = &mut self.paths else { return 0 };
        let mut hasher = DefaultHasher::new();
        (parent, &field.name, field.number).hash(&mut hasher);
        let path = hasher.finish();
        paths.insert(path);
        path
    }
}
