//! The two ways to lay a profile out as stacks of frames. For the path `packet.timestamp`,
//! Perfetto's layout has the frames `Trace`, `#packet`, `TracePacket`, `#timestamp` and `uint64`.
//! The layout by fields has one frame for the root, and one for each of the two fields.

use std::sync::Arc;

use ahash::RandomState;
use indexmap::IndexSet;

use crate::count::tally::{Histogram, SizeStatistics};
use crate::output::format::Frames;
use crate::output::rendering::Rendering;
use crate::profile::{
    Content, MatchRelation, Origin, Profile, ROOT, Row, RowId, TypeKind, ranking,
};
use crate::schema::short_name;

/// Viewers choke on deeper stacks.
const MAX_FRAMES: usize = 512;
/// The id of the stack that has no frames.
const EMPTY_STACK: u32 = 0;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub name: String,
    /// The `.proto` file that defines its field, if it has one.
    pub file: Option<Arc<str>>,
    /// The field's line in that file, or 0 if it is not known.
    pub line: u32,
}

impl Frame {
    fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

pub struct SampledStack {
    stack: u32,
    pub figures: SizeStatistics,
    /// What the fields here cost: their headers, and the payloads of leaves.
    pub compressed_bytes: u64,
}

#[derive(Default)]
pub struct Stacks {
    /// A frame's id is its index plus 1.
    pub frames: IndexSet<Frame, RandomState>,
    pub samples: Vec<SampledStack>,
    /// A stack's id is its index here plus 1.
    links: IndexSet<Link, RandomState>,
}

/// A stack, as the ids of its innermost frame and of the stack without that frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Link {
    outer_stack: u32,
    frame: u32,
}

/// A stack that is being built. It keeps at most [`MAX_FRAMES`], but `depth` counts all its frames.
#[derive(Clone, Copy, Default)]
struct PartialStack {
    stack: u32,
    depth: usize,
}

impl Stacks {
    pub fn new(profile: &Profile, rendering: &Rendering) -> Self {
        let mut stacks = Self::default();
        let relations = profile.rows.relations(rendering.focus.as_ref());
        // Parents come before their children, so each row extends the stack of its parent.
        let mut stacks_of_rows = Vec::new();
        let mut sampled = Vec::new();
        for (id, row) in profile.rows.iter().enumerate() {
            let mut stack: PartialStack =
                stacks_of_rows.get(row.parent).copied().unwrap_or_default();
            if relations[id] != MatchRelation::Apart {
                match rendering.frames {
                    Frames::Perfetto => stacks.push_perfetto(profile, id, &mut stack),
                    Frames::Fields => stacks.push_field(profile, id, &mut stack),
                }
            }
            stacks_of_rows.push(stack);
            // In the fields layout a root has no bytes of its own: its fields hold their headers.
            let is_bare_root = rendering.frames == Frames::Fields && row.is_root_message();
            let has_own_bytes = row.content != Content::Values && row.count > 0 && !is_bare_root;
            if has_own_bytes && relations[id].is_covered() {
                sampled.push((stacks.finish(stack), id));
            }
        }
        // Rows that have the same stack become one sample.
        sampled.sort_by_key(|&(stack, _)| stack);
        for of_one_stack in sampled.chunk_by(|(one, _), (next, _)| one == next) {
            let (stack, _) = of_one_stack[0];
            let ids = of_one_stack.iter().map(|&(_, id)| id);
            let rows = Vec::from_iter(ids.clone().map(|id| &profile.rows[id]));
            let compressed_bytes = ids.map(|id| profile.rows.flat_compressed_bytes(id)).sum();
            let figures = figures_of(&rows, rendering.frames);
            stacks.samples.push(SampledStack { stack, figures, compressed_bytes });
        }
        stacks
    }

    /// The frame ids of `sample`, innermost first.
    pub fn frames_of(&self, sample: &SampledStack) -> Vec<u32> {
        let mut frames = Vec::new();
        let mut stack = sample.stack;
        while stack != EMPTY_STACK {
            let link = self.links[stack as usize - 1];
            frames.push(link.frame);
            stack = link.outer_stack;
        }
        frames
    }

    pub fn total_bytes(&self) -> u64 {
        self.samples.iter().map(|sample| sample.figures.total).sum()
    }

    /// pprof requires a name for each frame, a frame for each sample, and values that fit an `i64`.
    pub fn is_valid(&self) -> bool {
        let is_valid = |sample: &SampledStack| {
            let largest = sample.figures.total.max(sample.figures.max);
            sample.stack != EMPTY_STACK && i64::try_from(largest).is_ok()
        };
        self.samples.iter().all(is_valid) && self.frames.iter().all(|frame| !frame.name.is_empty())
    }

    /// Adds the frames of row `id`: one for its field, and one for its type. A message that is
    /// split gets the frame for its type only at the value of its last key, as `Type["a"]["b"]`.
    fn push_perfetto(&mut self, profile: &Profile, id: RowId, stack: &mut PartialStack) {
        let row = &profile.rows[id];
        let parent = &profile.rows[row.parent];
        let mut push = |name: &str| self.push(stack, || Frame::named(name));
        if row.origin == Origin::Extra {
            // Bytes such as `(damaged)` may lie directly in a split message, whose type has no frame yet.
            let lies_beside_values = parent.content == Content::Values && !row.is_value();
            if lies_beside_values && parent.type_kind != TypeKind::Several {
                push(short_name(&parent.type_name));
            }
            push(&row.label.to_string());
            return;
        }
        if row.origin == Origin::Unknown && parent.origin != Origin::Unknown {
            push("#unknown");
        }
        if id != ROOT && !row.is_value() {
            push(&format!("#{}", row.label));
        }
        if row.content != Content::Values {
            let mut values = String::new();
            let mut above = row;
            while above.is_value() {
                values.insert_str(0, &above.label.to_string());
                above = &profile.rows[above.parent];
            }
            push(&format!("{}{values}", short_name(&row.type_name)));
        }
    }

    /// Adds the one frame of row `id`. A field that is split gets it only at the value of its last
    /// key.
    fn push_field(&mut self, profile: &Profile, id: RowId, stack: &mut PartialStack) {
        let row = &profile.rows[id];
        if row.content == Content::Values && id != ROOT {
            return;
        }
        self.push(stack, || Frame {
            name: ranking::field_name(profile, id),
            file: row.field().map(|field| field.file.clone()),
            line: row.field().and_then(|field| field.line).unwrap_or(0),
        });
    }

    /// The `frame` is made only if it is kept, since the name of a deep one is long.
    fn push(&mut self, partial: &mut PartialStack, frame: impl FnOnce() -> Frame) {
        if partial.depth < MAX_FRAMES {
            partial.stack = self.extend(partial.stack, frame());
        }
        partial.depth += 1;
    }

    /// Returns the stack's id. If it is too deep, its last frame is replaced by `N frames omitted`.
    fn finish(&mut self, partial: PartialStack) -> u32 {
        if partial.depth <= MAX_FRAMES {
            return partial.stack;
        }
        let kept = self.links[partial.stack as usize - 1].outer_stack;
        let omitted = partial.depth - (MAX_FRAMES - 1);
        self.extend(kept, Frame::named(format!("{omitted} frames omitted")))
    }

    /// Returns the id of `stack` with `frame` added as its innermost. Equal stacks share an id.
    fn extend(&mut self, stack: u32, frame: Frame) -> u32 {
        let (frame_index, _) = self.frames.insert_full(frame);
        let link = Link { outer_stack: stack, frame: frame_index as u32 + 1 };
        let (link_index, _) = self.links.insert_full(link);
        link_index as u32 + 1
    }
}

/// The figures of the `rows` that share one stack.
fn figures_of(rows: &[&Row], frames: Frames) -> SizeStatistics {
    match frames {
        // As in Perfetto's tool, a message counts the headers of its fields.
        Frames::Perfetto => {
            let sizes = rows.iter().map(|row| {
                if row.content == Content::Fields { &row.child_headers } else { &row.payloads }
            });
            Histogram::merged(sizes).figures()
        }
        Frames::Fields => SizeStatistics {
            total: rows.iter().map(|row| row.flat_bytes()).sum(),
            ..Histogram::merged(rows.iter().map(|row| &row.payloads)).figures()
        },
    }
}
