//! Opening the inputs of a run: finding what each one is, and the plan that they share.

use std::sync::{Mutex, PoisonError};

use super::{Profiler, RootType};
use crate::base::error::{Error, ErrorKind, Result};
use crate::count::detect::{self, Candidates, Reading};
use crate::count::plan::{ANY, Plan};
use crate::count::tally::FileFacts;
use crate::count::walk::{CountsAs, NextInput, ReadyInput};
use crate::input::framing::Framer;
use crate::input::{Framing, Input, Inputs, Opened, Progress, Source};
use crate::schema::Root;
use crate::store::{self, Merger, Saved};

/// The first file's type is sought among this many inputs that hold nothing to tell it by.
const MAX_HELD_INPUTS: usize = 100_000;
/// It is sought no further once those that cannot be opened again hold this much.
const MAX_HELD_BYTES: u64 = 16 << 20;

pub(super) struct Admission<'r, 's> {
    profiler: &'r Profiler<'s>,
    /// The type that was asked for. Saved profiles need none, so a failure counts only when it is used.
    named: Result<Option<Root>>,
    /// The type of the first input that has messages and no pinned type.
    first: Option<Root>,
    /// How that input was read.
    pub reading: Option<Reading>,
    /// Where saved profiles go, if the run can use them.
    merger: Option<&'r Mutex<Merger>>,
}

/// An input that has been opened and, if it has messages, how it was read and as what.
type Entered<'a> = (ReadyInput<'a>, Option<(Reading, Option<Root>)>);

impl<'r, 's> Admission<'r, 's> {
    pub fn new(profiler: &'r Profiler<'s>, merger: Option<&'r Mutex<Merger>>) -> Self {
        let first = profiler.likely_type.as_ref().and_then(|name| profiler.schema.root(name).ok());
        Self { profiler, named: profiler.named_root(), first, reading: None, merger }
    }

    /// Takes `inputs` up to the first that decides the type, and returns those that are to be walked.
    pub fn start<'a>(&mut self, inputs: &mut Inputs<'a>) -> Result<Vec<NextInput<'a>>> {
        let (mut held, mut held_bytes) = (Vec::new(), 0);
        while let Some(input) = (held.len() < MAX_HELD_INPUTS && held_bytes < MAX_HELD_BYTES)
            .then(|| inputs.next())
            .flatten()
        {
            let (again, is_pinned) = (input.again(), input.origin.root_type.is_some());
            held_bytes += input.origin.held_bytes;
            let Some((admitted, found)) = self.enter(input)? else { continue };
            let found = found.filter(|(reading, _)| !is_pinned && !reading.is_empty());
            let is_last = found.is_some() || admitted.holds_up_next;
            // There may be more files that decide nothing than can be open at once.
            held.push(
                again
                    .filter(|_| !is_last)
                    .map_or(NextInput::Ready(admitted.into()), NextInput::Closed),
            );
            if is_last {
                found
                    .into_iter()
                    .for_each(|(reading, root)| (self.reading, self.first) = (Some(reading), root));
                break;
            }
        }
        Ok(held)
    }

    /// The plan for one input, or for `several`, which may have any types.
    pub fn plan(&self, are_several: bool) -> Result<Plan> {
        let known = self
            .named
            .as_ref()
            .map_err(Error::clone)?
            .iter()
            .chain(&self.first)
            .take(1)
            .cloned()
            .collect();
        self.profiler.plan_for(known, are_several && self.profiler.root_type == RootType::Detected)
    }

    pub fn admit<'a>(&self, input: Input<'a>) -> Result<Option<ReadyInput<'a>>> {
        Ok(self.enter(input)?.map(|(admitted, _)| admitted))
    }

    fn enter<'a>(&self, input: Input<'a>) -> Result<Option<Entered<'a>>> {
        let (origin, again, progress) =
            (input.origin.clone(), input.again(), &self.profiler.progress);
        let facts = FileFacts {
            name: input.short_name(),
            path: input.name().into(),
            ..FileFacts::default()
        };
        let mut source = input.open(progress)?;
        if store::has_ending(&facts.path) || source.peek(store::MAGIC.len()) == store::MAGIC {
            return self.merge(&facts.path, source).map(|()| None);
        }
        let pinned =
            origin.root_type.as_ref().map(|name| self.profiler.schema.root(name)).transpose()?;
        let candidates = match (
            &self.profiler.root_type,
            pinned.as_ref().or(self.named.as_ref().map_err(Error::clone)?.as_ref()),
        ) {
            (_, Some(root)) => Candidates::Only(root),
            (RootType::Detected, None) => Candidates::Of(self.profiler.schema),
            (_, None) => Candidates::Raw,
        };
        let (holds_up_next, wrappers) = (origin.preview.is_some(), self.profiler.wrappers);
        let other = |source| {
            let opened =
                Opened { source, framer: Framer::new(Framing::None, &[]), wrappers: Vec::new() };
            let admitted = ReadyInput {
                opened,
                placed: CountsAs::NotProtobuf,
                facts: facts.clone(),
                warning: None,
                holds_up_next,
            };
            Ok(Some((admitted, None)))
        };
        if origin.is_fault {
            return other(source);
        }
        if let Some(preview) = &origin.preview
            && self
                .open_member(Input::bytes(preview).open(&Progress::default())?, candidates)?
                .is_none()
        {
            return other(source);
        }
        let (opened, reading) = match again.filter(|_| origin.is_member) {
            None => detect::open(source, wrappers, candidates)?,
            Some(again) => match self.open_member(source, candidates)? {
                Some(found) => found,
                None => return other(again.open(progress)?),
            },
        };
        let choice = reading
            .choose_root(candidates, self.first.as_ref(), origin.is_member)
            .map_err(|error| match self.reading {
                Some(_) => error.within(&facts.path),
                None => error,
            })?;
        let type_name = choice.root.as_ref().map(|root| root.name().clone());
        let facts = FileFacts { root: type_name.as_deref().map(Into::into), ..facts };
        let placed = CountsAs::Messages { type_name, type_hash: choice.type_hash };
        Ok(Some((
            ReadyInput { opened, placed, facts, warning: choice.warning, holds_up_next },
            Some((reading, choice.root)),
        )))
    }

    /// Opens a member of a folder or archive, unless it is not protobuf.
    fn open_member<'a>(
        &self,
        source: Source<'a>,
        candidates: Candidates,
    ) -> Result<Option<(Opened<'a>, Reading)>> {
        let (mut opened, reading) = match detect::open(source, self.profiler.wrappers, candidates) {
            Err(error) if error.kind() == ErrorKind::Input => return Ok(None),
            other => other?,
        };
        let is_like_first = || self.first.as_ref().is_some_and(|it| reading.resembles_type(it));
        let holds_messages =
            reading.holds_messages(&mut opened.source, candidates) || is_like_first();
        Ok(holds_messages.then_some((opened, reading)))
    }

    fn merge(&self, name: &str, source: Source) -> Result<()> {
        let saved = Saved::read(source)?;
        let merger = self.merger.ok_or_else(|| {
            Error::usage(format!(
                "{name} is a saved profile, and this needs the messages themselves"
            ))
        })?;
        merger.lock().unwrap_or_else(PoisonError::into_inner).add(name, saved)
    }
}

impl Profiler<'_> {
    /// The plan for the `known` roots and the pinned ones and, if it `detects`, for any that is found.
    pub(super) fn plan_for(&self, mut known: Vec<Root>, detects: bool) -> Result<Plan> {
        for name in &self.pinned_types {
            known.push(self.schema.root(name)?);
        }
        let may_name_any_type =
            |root: &Root| !self.options.bytes_as.is_empty() || &**root.name() == ANY;
        let known: Vec<_> = known
            .into_iter()
            .map(|it| if may_name_any_type(&it) { self.schema.widened(it) } else { it })
            .collect();
        let extended = Vec::from_iter(
            crate::count::dialect::roots().filter(|it| it.is_extended_by_users).map(|it| it.name),
        );
        let definitions = match known.is_empty() && !detects {
            true => Default::default(),
            false => self.schema.for_several(&known, detects.then_some(&extended)),
        };
        let mut roots: Vec<_> =
            known.iter().filter_map(|root| definitions.message_named(root.name())).collect();
        roots.sort();
        roots.dedup();
        Plan::new(definitions, roots, &self.options)
    }
}
