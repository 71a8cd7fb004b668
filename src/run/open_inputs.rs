//! Opening the inputs of a run: finding what each one is, and the plan that they share.
//!
//! A member is an input that lies in a folder or an archive. It may be of any other format, and
//! then counts as not protobuf.

use std::sync::{Arc, Mutex, OnceLock};

use super::Run;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::locking::lock;
use crate::count::detect::{
    self, Candidates, Doubt, InputOrigin, Reading, RecordTypes, SkippedFile, TypeChoice,
};
use crate::count::dialect::Dialect;
use crate::count::plan::Plan;
use crate::count::walk::{CountsAs, NextInput, ReadyInput, Reopen};
use crate::input::foreign::LFS_POINTER_MAGIC;
use crate::input::framing::Framer;
use crate::input::kind::{SAVED_PROFILE_MAGIC, is_named_as_saved_profile};
use crate::input::{
    FileFacts, FileNames, Framing, Input, Inputs, Opened, Progress, Provenance, Source,
};
use crate::schema::{Root, Schema};
use crate::store::saved::{Merger, Saved, SeenProfiles};

/// At most this many inputs that do not decide the type, such as empty ones, are set aside while
/// the first type is sought.
const MAX_HELD_INPUTS: usize = 100_000;
/// That search also ends once the inputs that were taken use this much memory.
const MAX_HELD_BYTES: u64 = 16 << 20;

/// Where the saved profiles among the inputs go.
pub(super) struct SavedInputs {
    pub merger: Merger,
    pub seen: SeenProfiles,
}

/// The type that an input is given because of its file name: by the user's globs, or else by the
/// stored result that the run is compared with.
enum PinnedType {
    Nothing,
    Raw,
    Root(Root),
}

/// Opens each input of one walk. The first input that has messages sets `first_type`, which a later
/// input also gets if no other type fits it better.
pub(super) struct InputOpener<'r, 's> {
    run: &'r Run<'s>,
    /// The root type that the user named. An error is returned only on use, since a run over saved
    /// profiles needs no type.
    named: Result<Option<Root>>,
    /// The type of the first input that has messages and no pinned type, and how that input was
    /// read. Until there is one, it is the type of the other side of a diff, if any.
    first_type: Option<Root>,
    first_reading: Option<Reading>,
    /// Where saved profiles go. If `None`, they are an error: the run needs the messages
    /// themselves.
    saved: Option<&'r Mutex<SavedInputs>>,
    /// The paths of the inputs that were given by themselves, with no type and no framing, and that
    /// no known type fits.
    unrecognised: Mutex<Vec<String>>,
    /// A copy of the profiler's schema, in which the walk looks up the types that records name.
    schema_of_records: OnceLock<Arc<Schema>>,
}

/// An input that has been opened.
struct OpenedInput<'a> {
    ready: ReadyInput<'a>,
    /// How it was read and as which type, for `first_reading` and `first_type`. It is `None` if the
    /// input is empty, pinned or not protobuf.
    deciding: Option<(Reading, Option<Root>)>,
}

impl<'r, 's> InputOpener<'r, 's> {
    pub fn new(run: &'r Run<'s>, saved: Option<&'r Mutex<SavedInputs>>) -> Self {
        Self {
            run,
            named: run.named_root(),
            first_type: run.likely_type.as_ref().and_then(|name| run.schema.root(name).ok()),
            first_reading: None,
            saved,
            unrecognised: Mutex::default(),
            schema_of_records: OnceLock::new(),
        }
    }

    /// Takes `inputs` up to and including the first that decides the type, and returns them for the
    /// walk. Saved profiles among them are merged at once, and are not returned.
    pub fn start<'a>(&mut self, inputs: &mut Inputs<'a>) -> Result<Vec<NextInput<'a>>> {
        let mut held = Vec::new();
        let mut held_bytes = 0;
        while held.len() < MAX_HELD_INPUTS
            && held_bytes < MAX_HELD_BYTES
            && let Some(input) = inputs.next()
        {
            let again = input.again();
            held_bytes += input.provenance.held_bytes;
            let Some(OpenedInput { ready, deciding }) = self.open_one(input)? else { continue };
            let ready = NextInput::Ready(ready.into());
            // A large member of a tar must be read before the next, and so ends the search too.
            if deciding.is_none() && !ready.blocks_next_input() {
                // There may be more such inputs than files can be open at once, so each is closed
                // for now if it can be opened again.
                match again {
                    Some(again) => held.push(NextInput::Closed(again.into())),
                    None => held.push(ready),
                }
                continue;
            }
            if let Some((reading, root)) = deciding {
                self.first_reading = Some(reading);
                self.first_type = root;
            }
            held.push(ready);
            break;
        }
        Ok(held)
    }

    pub fn has_met_saved_profiles(&self) -> bool {
        self.saved.is_some_and(|saved| !lock(saved).merger.is_empty())
    }

    /// The plan for one input or, if there `are_several`, for inputs of any types.
    pub fn plan(&self, are_several: bool) -> Result<Plan> {
        let first = self.named.clone()?.or(self.first_type.clone());
        self.run.plan_for(first, are_several && self.run.options.detects_types())
    }

    /// The result is `None` for a saved profile, which leaves nothing to walk.
    pub fn open<'a>(&self, input: Input<'a>) -> Result<Option<ReadyInput<'a>>> {
        Ok(self.open_one(input)?.map(|opened| opened.ready))
    }

    /// How the first input was read, and the paths of the inputs that nothing has recognised.
    pub fn finish(self) -> (Option<Reading>, Vec<String>) {
        (self.first_reading, std::mem::take(&mut lock(&self.unrecognised)))
    }

    fn pinned_type(&self, names: &FileNames) -> Result<PinnedType> {
        let run = self.run;
        if let Some(name) = run.pinned_types()?.type_of(names) {
            return run.schema.root(name).map(PinnedType::Root);
        }
        let Some(stored) = &run.stored_types else { return Ok(PinnedType::Nothing) };
        Ok(match names.all().find_map(|name| stored.by_name.get(name)) {
            Some(Some(root)) => PinnedType::Root(root.clone()),
            Some(None) => PinnedType::Raw,
            None if stored.is_all_raw => PinnedType::Raw,
            None => PinnedType::Nothing,
        })
    }

    /// The types that an input may have: its `pinned` type, or else the one that is named for the
    /// whole run. Without either, it is any type of the schema if the run detects types.
    fn candidates<'c>(&'c self, pinned: &'c PinnedType) -> Result<Candidates<'c>> {
        Ok(match (pinned, self.named.as_ref().map_err(Error::clone)?) {
            (PinnedType::Root(root), _) | (PinnedType::Nothing, Some(root)) => {
                Candidates::Only(root)
            }
            (PinnedType::Nothing, None) if self.run.options.detects_types() => {
                Candidates::Of(self.run.schema)
            }
            _ => Candidates::Raw,
        })
    }

    /// Finds out whether `input` is a saved profile, another format or messages. A saved profile is
    /// merged at once, and gives `None`.
    fn open_one<'a>(&self, input: Input<'a>) -> Result<Option<OpenedInput<'a>>> {
        let provenance = input.provenance.clone();
        let again = input.again();
        let member_again = if provenance.is_member { input.again() } else { None };
        let mut facts = input.facts();
        let progress = &self.run.progress;
        let mut source = input.open(progress)?;
        if is_named_as_saved_profile(&facts.names.name)
            || source.peek(SAVED_PROFILE_MAGIC.len()) == SAVED_PROFILE_MAGIC
        {
            self.merge_saved(&facts, source)?;
            return Ok(None);
        }

        facts.is_lfs_pointer = source.peek(LFS_POINTER_MAGIC.len()) == LFS_POINTER_MAGIC;
        let pinned = self.pinned_type(&facts.names)?;
        let candidates = self.candidates(&pinned)?;
        let origin = self.origin(&facts.names, &provenance);
        if self.is_known_to_be_other(&mut source, &facts, &provenance, candidates)? {
            return Ok(Some(self.not_protobuf(source, facts, provenance, candidates)));
        }
        let (mut opened, reading) = match member_again {
            // Finding that a member is not protobuf may use up its start, so it is opened again.
            Some(member) => {
                let Some(found) = self.open_member(source, candidates, origin)? else {
                    let source = member.open(progress)?;
                    return Ok(Some(self.not_protobuf(source, facts, provenance, candidates)));
                };
                found
            }
            // This is an input that was given by itself, or a member that can be read only once.
            None => detect::open(source, self.run.options.wrappers(), candidates, origin)?,
        };
        // A saved profile may have been hidden by a wrapper.
        if reading.is_saved_profile() {
            self.merge_saved(&facts, opened.source)?;
            return Ok(None);
        }

        let choice = self.choose_types(&reading, candidates, provenance.is_member);
        // An error names its input unless that is the first, which is usually the only one.
        let (choice, record_types) = choice.map_err(|error| match self.first_reading {
            Some(_) => error.within(&facts.path),
            None => error,
        })?;
        let type_name = choice.root.as_ref().map(|root| root.name().clone());
        facts.root = type_name.as_deref().map(Into::into);
        let dialect = type_name.as_deref().and_then(Dialect::of_root);
        opened.framer.is_sent_singly |= dialect.is_some_and(|dialect| dialect.is_sent_singly)
            || reading.has_compressed_records();
        let is_all_detected =
            matches!(candidates, Candidates::Of(_)) && self.run.options.framing == Framing::Auto;
        if is_all_detected && type_name.is_none() && !provenance.is_member {
            lock(&self.unrecognised).push(facts.path.clone());
        }
        // A dialect's tracker may read ahead, for which the input is opened a second time.
        let is_tracked = dialect.is_some_and(|dialect| dialect.tracking.is_some());
        let reopen = match (again, &choice.root) {
            (Some(again), Some(root)) if is_tracked => Some(self.reopen(again, root.clone())),
            _ => None,
        };
        let counts_as = CountsAs::Messages { type_name, record_types };
        let decides = matches!(pinned, PinnedType::Nothing) && !reading.is_empty();
        let TypeChoice { root, warning } = choice;
        let ready = ReadyInput { opened, counts_as, facts, provenance, warning, reopen };
        let deciding = if decides { Some((reading, root)) } else { None };
        Ok(Some(OpenedInput { ready, deciding }))
    }

    /// The type of an input and, if its records name theirs, that of each record.
    fn choose_types(
        &self,
        reading: &Reading,
        candidates: Candidates,
        is_member: bool,
    ) -> Result<(TypeChoice, Option<Arc<RecordTypes>>)> {
        let first = self.first_type.as_ref();
        let given = match candidates {
            Candidates::Raw => return Ok((TypeChoice::default(), None)),
            Candidates::Only(root) => Some(root),
            Candidates::Of(_) => None,
        };
        if !reading.names_types() {
            return Ok((reading.choose_root(candidates, first, is_member)?, None));
        }
        let schema = self.schema_of_records.get_or_init(|| self.run.schema.copy_of_types().into());
        let (choice, types) =
            reading.choose_record_types(schema.clone(), given, first, is_member)?;
        Ok((choice, Some(types.into())))
    }

    fn origin(&self, names: &FileNames, provenance: &Provenance) -> InputOrigin {
        if !provenance.is_member {
            return InputOrigin::NamedByUser;
        }
        match &self.run.stored_types {
            Some(stored) if stored.others.contains(&names.name) => InputOrigin::NonProtobufMember,
            _ => InputOrigin::Member,
        }
    }

    /// A closure that opens an input a second time, for a key that must read ahead.
    fn reopen<'a>(&self, again: Input<'a>, root: Root) -> Reopen<'a> {
        let wrappers = self.run.options.wrappers();
        Box::new(move || {
            let source = again.open(&Progress::default()).ok()?;
            let (opened, _) =
                detect::open(source, wrappers, Candidates::Only(&root), InputOrigin::NamedByUser)
                    .ok()?;
            Some(opened.source)
        })
    }

    /// Whether the input is known not to be protobuf. This consumes nothing of `source`.
    fn is_known_to_be_other(
        &self,
        source: &mut Source,
        facts: &FileFacts,
        provenance: &Provenance,
        candidates: Candidates,
    ) -> Result<bool> {
        // An empty hidden file such as `.gitkeep` does not count as an empty message. Nor does the
        // empty input that stands for a fault in an archive.
        let is_hidden =
            facts.names.name.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
        if provenance.is_damage_placeholder
            || (provenance.is_member && is_hidden && source.peek(1).is_empty())
        {
            return Ok(true);
        }
        // A large member of a tar can be read only once, so it is judged by a copy of its start.
        let Some(preview) = &provenance.preview else { return Ok(false) };
        let preview = Input::bytes(preview).open(&Progress::default())?;
        match self.open_member(preview, candidates, self.origin(&facts.names, provenance)) {
            // The preview may cut a text off anywhere, so a syntax error in it proves nothing.
            Err(error) if error.kind() == ErrorKind::Syntax => Ok(false),
            opened => Ok(opened?.is_none()),
        }
    }

    /// Opens a member of a folder or archive. Returns `None` if it is not protobuf.
    fn open_member<'a>(
        &self,
        source: Source<'a>,
        candidates: Candidates,
        origin: InputOrigin,
    ) -> Result<Option<(Opened<'a>, Reading)>> {
        let (mut opened, reading) =
            match detect::open(source, self.run.options.wrappers(), candidates, origin) {
                Err(error) if error.kind() == ErrorKind::Input => return Ok(None),
                other => other?,
            };
        // If both the type and the framing are given, a file of that type in another framing is
        // protobuf all the same. It counts as damaged, as it would if it were given alone.
        let is_all_given =
            matches!(candidates, Candidates::Only(_)) && self.run.options.framing != Framing::Auto;
        let resembles = |root: &Root| reading.resembles_any(Candidates::Only(root));
        let holds_messages = reading.is_saved_profile()
            || (is_all_given && reading.fits_in_some_framing(candidates))
            || reading.holds_messages(&mut opened.source, candidates)
            || self.first_type.as_ref().is_some_and(resembles);
        Ok(if holds_messages { Some((opened, reading)) } else { None })
    }

    fn merge_saved(&self, facts: &FileFacts, source: Source) -> Result<()> {
        let path = &facts.path;
        let mut saved = Saved::read(source)?;
        let Some(inputs) = self.saved else {
            let message =
                format!("{path} is a saved profile, and this needs the messages themselves");
            return Err(Error::usage(message));
        };
        let mut inputs = lock(inputs);
        inputs.seen.add(path, &mut saved)?;
        if self.run.options.paths().is_by_file() {
            saved.split_by_file(facts).map_err(|error| error.within(path))?;
        }
        inputs.merger.add(path, saved)
    }

    /// An input whose bytes all count as `(not protobuf)`. `source` is the file as it is stored, at
    /// its start.
    fn not_protobuf<'a>(
        &self,
        mut source: Source<'a>,
        mut facts: FileFacts,
        provenance: Provenance,
        candidates: Candidates,
    ) -> OpenedInput<'a> {
        let skipped = SkippedFile {
            name: &facts.names.name,
            asked: self.run.options.wrappers(),
            candidates,
            first_type: self.first_type.as_ref(),
        };
        let Doubt { why_unread, warning } = skipped.doubt(&mut source);
        facts.why_unread = why_unread;
        let opened =
            Opened { source, framer: Framer::new(Framing::None, &[]), wrappers: Vec::new() };
        let counts_as = CountsAs::NotProtobuf;
        let ready = ReadyInput { opened, counts_as, facts, provenance, warning, reopen: None };
        OpenedInput { ready, deciding: None }
    }
}
