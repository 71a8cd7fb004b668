//! The two ways to lay a profile out as stacks of frames.

use std::sync::Arc;

use ahash::AHashMap;

use crate::count::tally::{Figures, Histogram};
use crate::output::format::Frames;
use crate::output::rendering::Rendering;
use crate::profile::{Content, Origin, Profile, ROOT, Relation, RowId, TypeKind, ranking};
use crate::schema::short_name;

/// Viewers choke on deeper stacks.
const MAX_FRAMES: usize = 512;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    pub name: String,
    pub source: Option<(Arc<str>, u32)>,
}

pub struct SampledStack {
    stack: u32,
    pub figures: Figures,
    /// What the fields here cost: their headers, and the payloads of leaves.
    pub compressed_bytes: u64,
}

#[derive(Default)]
pub struct Stacks {
    /// A frame's id is its index plus 1.
    pub frames: Vec<Frame>,
    pub samples: Vec<SampledStack>,
    frame_ids: AHashMap<Frame, u32>,
    /// Each stack as the one before it and a frame. A stack's id is its index plus 1; 0 is empty.
    links: Vec<(u32, u32)>,
    stack_ids: AHashMap<(u32, u32), u32>,
}

/// A stack that may have more frames than are kept.
#[derive(Clone, Copy, Default)]
struct PartialStack {
    stack: u32,
    frames: usize,
}

impl Stacks {
    pub fn new(profile: &Profile, rendering: &Rendering) -> Self {
        let mut stacks = Self::default();
        let relations = profile.rows.relations(rendering.focus.as_ref());
        let mut positions = Vec::new();
        let mut sampled = Vec::new();
        for (id, row) in profile.rows.iter().enumerate() {
            let parent = positions.get(row.parent).copied().unwrap_or_default();
            let position = match rendering.frames {
                _ if relations[id] == Relation::Apart => parent,
                Frames::Perfetto => stacks.push_perfetto(profile, id, parent),
                Frames::Fields => stacks.push_field(profile, id, parent),
            };
            positions.push(position);
            // In the fields layout a root has no bytes of its own: its fields hold their headers.
            let is_bare = rendering.frames == Frames::Fields && matches!(row.origin, Origin::Root);
            if relations[id].is_covered()
                && row.content != Content::Values
                && row.count > 0
                && !is_bare
            {
                sampled.push((stacks.finish(position), id));
            }
        }
        sampled.sort_by_key(|&(stack, _)| stack);
        for same in sampled.chunk_by(|a, b| a.0 == b.0) {
            let rows = || same.iter().map(|&(_, id)| &profile.rows[id]);
            let figures = match rendering.frames {
                Frames::Perfetto => {
                    let sizes = rows().map(|row| {
                        if row.content == Content::Fields {
                            &row.child_headers
                        } else {
                            &row.payloads
                        }
                    });
                    Histogram::merged(sizes).figures()
                }
                Frames::Fields => Figures {
                    total: rows().map(|row| row.flat_bytes()).sum(),
                    ..Histogram::merged(rows().map(|row| &row.payloads)).figures()
                },
            };
            let compressed_bytes =
                same.iter().map(|&(_, id)| profile.rows.flat_compressed_bytes(id)).sum();
            stacks.samples.push(SampledStack { stack: same[0].0, figures, compressed_bytes });
        }
        stacks
    }

    /// The frame ids of `sample`, innermost first.
    pub fn frames_of(&self, sample: &SampledStack) -> impl Iterator<Item = u32> {
        let link = |stack: u32| stack.checked_sub(1).map(|index| self.links[index as usize]);
        std::iter::successors(link(sample.stack), move |&(before, _)| link(before))
            .map(|(_, frame)| frame)
    }

    /// Frames alternate field and type. A split's type frame waits for its last value.
    fn push_perfetto(
        &mut self,
        profile: &Profile,
        id: RowId,
        mut at: PartialStack,
    ) -> PartialStack {
        let row = &profile.rows[id];
        let parent = &profile.rows[profile.rows[id].parent];
        let mut push = |name: String| at = self.push(at, || Frame { name, source: None });
        match row.origin {
            Origin::Extra => {
                if parent.content == Content::Values
                    && !row.is_value()
                    && parent.type_kind != TypeKind::Several
                {
                    push(short_name(&parent.type_name).into());
                }
                push(row.label.to_string());
                return at;
            }
            Origin::Unknown if !matches!(parent.origin, Origin::Unknown) => push("#unknown".into()),
            _ => {}
        }
        if id != ROOT && !row.is_value() {
            push(format!("#{}", row.label));
        }
        if row.content != Content::Values {
            let upwards = std::iter::successors(Some(row), |row| Some(&profile.rows[row.parent]));
            let values: Vec<_> =
                upwards.take_while(|row| row.is_value()).map(|row| row.label.to_string()).collect();
            push(
                values
                    .into_iter()
                    .rev()
                    .fold(short_name(&row.type_name).to_owned(), |name, value| name + &value),
            );
        }
        at
    }

    /// One frame a segment.
    fn push_field(&mut self, profile: &Profile, id: RowId, at: PartialStack) -> PartialStack {
        let row = &profile.rows[id];
        if row.content == Content::Values && id != ROOT {
            return at;
        }
        let source = row.field().map(|field| (field.file.clone(), field.line.unwrap_or(0)));
        self.push(at, || Frame { name: ranking::field_name(profile, id), source })
    }

    fn push(&mut self, at: PartialStack, frame: impl FnOnce() -> Frame) -> PartialStack {
        let stack = if at.frames < MAX_FRAMES { self.extend(at.stack, frame()) } else { at.stack };
        PartialStack { stack, frames: at.frames + 1 }
    }

    fn finish(&mut self, at: PartialStack) -> u32 {
        if at.frames <= MAX_FRAMES {
            return at.stack;
        }
        let (kept, _) = self.links[at.stack as usize - 1];
        let name = format!("{} frames omitted", at.frames - (MAX_FRAMES - 1));
        self.extend(kept, Frame { name, source: None })
    }

    fn extend(&mut self, stack: u32, frame: Frame) -> u32 {
        let frame = *self.frame_ids.entry(frame).or_insert_with_key(|frame| {
            self.frames.push(frame.clone());
            self.frames.len() as u32
        });
        *self.stack_ids.entry((stack, frame)).or_insert_with(|| {
            self.links.push((stack, frame));
            self.links.len() as u32
        })
    }
}
