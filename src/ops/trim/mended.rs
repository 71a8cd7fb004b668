//! The listener that hands each whole message of a trace to its dialect, and passes on what is left
//! of it as one leaf. All other bytes pass unchanged.

use super::dropped_paths::DroppedPaths;
use super::editor::Editor;
use crate::base::wire;
use crate::count::dialect::{Dialect, Matched, Mender, Mending, TrimSurvey};
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark};
use crate::count::tally::{NodeId, Step};
use crate::input::framing::Framer;

/// A larger message is not held, and the survey is told that it has missed one.
const MAX_GATHERED_BYTES: u64 = 24 << 20;

/// What the survey has found.
#[derive(Default)]
pub struct Mendings {
    /// The mender of each input that needs one.
    by_input: Vec<Option<Box<dyn Mender>>>,
    /// Why some input cannot be mended, if one cannot.
    objection: Option<String>,
}

enum Stage<'a> {
    Surveying { survey: Option<Box<dyn TrimSurvey>>, found: Mendings },
    Mending { all: &'a Mendings, input: usize, mender: Option<Box<dyn Mender>> },
}

/// The message that is being heard.
struct OpenHolder {
    root: NodeId,
    /// The number of fields that have been entered and not left.
    depth: usize,
    is_in_leaf: bool,
    is_gathered: bool,
}

pub struct Mended<'a, L> {
    pub inner: L,
    dropped: &'a DroppedPaths,
    stage: Stage<'a>,
    /// For each node of this pass: its node in the first, and its root and mending if it is a holder.
    first_nodes: Vec<Option<NodeId>>,
    holders: Vec<Option<(NodeId, &'static Mending)>>,
    open: Option<OpenHolder>,
    gathered: Vec<u8>,
    match_starts: Vec<usize>,
    /// What the inner listener has not heard yet.
    marks: Vec<Mark>,
    bytes: Vec<u8>,
}

impl<'a> Mended<'a, Option<Editor<'a>>> {
    pub fn surveying(dropped: &'a DroppedPaths) -> Self {
        Self::at(dropped, Stage::Surveying { survey: None, found: Mendings::default() }, None)
    }

    /// What the survey has found, or else why what stays could not keep its meaning.
    pub fn into_mendings(self) -> Result<Mendings, String> {
        let Stage::Surveying { mut found, .. } = self.stage else { return Ok(Mendings::default()) };
        match found.objection.take() {
            Some(objection) => Err(objection),
            None => Ok(found),
        }
    }
}

/// The root message that `node` is a field of and the mending of its dialect, if `node` is a holder.
fn holder_at(paths: &Paths, node: NodeId) -> Option<(NodeId, &'static Mending)> {
    if paths[node].depth != 1 {
        return None;
    }
    let is_field = |&above: &NodeId| !matches!(paths.tally[above].step, Step::Value(_));
    let field = paths.tally.upwards(node).find(is_field)?;
    let root = paths.tally[field].parent;
    let root_type = &paths.plan.definitions[paths[root].message?];
    let mending = Dialect::of_root(&root_type.full_name)?.mending.as_ref()?;
    if paths.tally[field].step != Step::Field(mending.holder) {
        return None;
    }
    Some((root, mending))
}

impl<'a, L> Mended<'a, L> {
    pub fn new(dropped: &'a DroppedPaths, all: &'a Mendings, inner: L) -> Self {
        Self::at(dropped, Stage::Mending { all, input: 0, mender: None }, inner)
    }

    fn at(dropped: &'a DroppedPaths, stage: Stage<'a>, inner: L) -> Self {
        Self {
            inner,
            dropped,
            stage,
            first_nodes: vec![Some(NodeId::ROOT)],
            holders: Vec::new(),
            open: None,
            gathered: Vec::new(),
            match_starts: Vec::new(),
            marks: Vec::new(),
            bytes: Vec::new(),
        }
    }

    /// The message that begins with `bytes`, if they are those of a holder.
    fn begin(&mut self, mark: Mark, bytes: &[u8]) -> Option<OpenHolder> {
        let (root, mending) = self.holders[mark.node.index()]?;
        let header = wire::header(bytes).ok()?;
        if let Stage::Surveying { survey, .. } = &mut self.stage {
            survey.get_or_insert_with(mending.survey);
        }
        Some(OpenHolder {
            root,
            depth: 0,
            is_in_leaf: false,
            is_gathered: header.payload <= MAX_GATHERED_BYTES,
        })
    }

    fn take(&mut self, mark: Mark, bytes: &[u8]) {
        let begins_field =
            matches!(mark.role, ByteRole::Enter | ByteRole::Leaf | ByteRole::Streamed);
        if self.open.is_none() && begins_field {
            self.open = self.begin(mark, bytes);
        }
        if !self.open.as_ref().is_some_and(|open| open.is_gathered) {
            self.marks.push(mark);
            self.bytes.extend_from_slice(bytes);
        }
        let Some(open) = &mut self.open else { return };
        if open.is_gathered {
            let is_match = self.first_nodes[mark.node.index()]
                .is_some_and(|first| self.dropped.is_match[first.index()]);
            if is_match && begins_field && !open.is_in_leaf && !bytes.is_empty() {
                self.match_starts.push(self.gathered.len());
            }
            self.gathered.extend_from_slice(bytes);
        }
        open.is_in_leaf = mark.role == ByteRole::Streamed;
        match mark.role {
            ByteRole::Enter => open.depth += 1,
            ByteRole::Leave => open.depth = open.depth.saturating_sub(1),
            _ => {}
        }
        if let Some(open) = self.open.take_if(|open| open.depth == 0 && !open.is_in_leaf) {
            self.end(&open);
        }
    }

    fn end(&mut self, open: &OpenHolder) {
        let message = Matched { bytes: &self.gathered, starts: &self.match_starts };
        match &mut self.stage {
            Stage::Surveying { survey: Some(survey), .. } if open.is_gathered => {
                survey.take(message)
            }
            Stage::Surveying { survey: Some(survey), .. } => survey.miss(),
            Stage::Mending { mender: Some(mender), .. } if open.is_gathered => {
                let before = self.bytes.len();
                mender.mend(message, &mut self.bytes);
                let length = (self.bytes.len() - before) as u32;
                self.marks.push(Mark { node: open.root, length, role: ByteRole::Leaf });
            }
            _ => {}
        }
        self.gathered.clear();
        self.match_starts.clear();
    }
}

impl<L: Listener> Listener for Mended<'_, L> {
    fn begin_input(&mut self, framer: Framer) {
        if let Stage::Mending { all, input, mender } = &mut self.stage {
            *mender = all.by_input.get(*input).and_then(|own| Some(own.as_ref()?.restarted()));
            *input += 1;
        }
        self.inner.begin_input(framer);
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], mut rest: &[u8]) {
        if let Stage::Mending { mender: None, .. } = self.stage {
            return self.inner.hear(paths, marks, rest);
        }
        self.dropped.catch_up(paths, &mut self.first_nodes);
        self.holders
            .extend(paths.tally.ids_from(self.holders.len()).map(|node| holder_at(paths, node)));
        for &mark in marks {
            self.take(mark, rest.split_off(..mark.length as usize).unwrap_or_default());
        }
        self.inner.hear(paths, &self.marks, &self.bytes);
        self.marks.clear();
        self.bytes.clear();
    }

    /// A message that the input ends in is left out, since no reader of traces could use it.
    fn end_input(&mut self) {
        self.open = None;
        self.gathered.clear();
        self.match_starts.clear();
        if let Stage::Surveying { survey, found, .. } = &mut self.stage {
            match survey.take().map(TrimSurvey::finish).transpose() {
                Ok(mender) => found.by_input.push(mender),
                Err(objection) => found.objection = Some(objection),
            }
        }
        self.inner.end_input();
    }
}
