//! Deciding whether an input is JSON or text format, and which types it may have.

use super::layers::Wrappers;
use super::names::{self, TopNames};
use super::reading::Reading;
use super::root::{Candidates, builtin_roots_beside};
use super::sample::Head;
use crate::base::error::Result;
use crate::base::wire;
use crate::count::dialect;
use crate::count::transcode;
use crate::input::foreign::ForeignFormat;
use crate::input::syntax::Syntax;
use crate::input::{Encoding, Framing, Opened, Source, Wrapper};
use crate::schema::{Root, builtin};

/// Where an input was found. Folders are full of JSON and text that stand for no message.
#[derive(Clone, Copy, PartialEq)]
pub enum InputOrigin {
    /// The user has named it.
    NamedByUser,
    /// It lies in a folder or an archive.
    Member,
    /// It is a member that was not protobuf in the stored result that the run is compared with.
    NonProtobufMember,
}

/// An input that has been found to be JSON or text format.
pub struct Textual {
    syntax: Syntax,
    /// Whether the input is JSON in records with big-endian lengths of four bytes.
    is_in_records: bool,
    types: Vec<Root>,
    is_type_given: bool,
}

/// The types among `candidates` whose full names pass `is_wanted`.
fn types_of(candidates: Candidates, is_wanted: impl Fn(&str) -> bool) -> Vec<Root> {
    let schema = match candidates {
        Candidates::Only(root) if is_wanted(root.name()) => return vec![root.clone()],
        Candidates::Only(_) | Candidates::Raw => return Vec::new(),
        Candidates::Of(schema) => schema,
    };
    let mut types = schema.user_roots();
    let builtin_roots = builtin_roots_beside(&types);
    // A `Struct` knows any name, and is among the user's types only because they import it.
    types.retain(|root| !builtin::is_well_known(root.name()) && is_wanted(root.name()));
    for known in builtin_roots.filter(|known| is_wanted(known.name)) {
        if types.iter().all(|own| &**own.name() != known.name) {
            types.extend(schema.root(known.name).ok());
        }
    }
    types
}

pub fn is_written_as_json(type_name: &str) -> bool {
    dialect::Dialect::of_root(type_name).is_some_and(|dialect| dialect.is_written_as_json)
}

/// The start of the JSON in the first record, if `source` is JSON in records.
fn first_json_record(source: &mut Source, reading: &Reading, asked: Wrappers) -> Option<Vec<u8>> {
    let may_be_records = match asked.framing {
        Framing::U32Be => true,
        // Records are sought only if the bytes do not begin like a message, since the first four
        // bytes of any message also read as a length.
        Framing::Auto => wire::header(&reading.head.bytes).is_err() && !reading.is_exact(),
        _ => false,
    };
    if !may_be_records || asked.encoding == Encoding::Text {
        return None;
    }
    transcode::begins_json_records(source)
}

/// The start of an input, or of its first record, that has the look of this `syntax`.
struct TextStart<'h> {
    head: &'h [u8],
    syntax: Syntax,
    is_in_records: bool,
}

impl TextStart<'_> {
    /// The types of an input that the user has named. Returns `None`, so that it is read as binary,
    /// if its binary `reading` is credible and no type knows any of its field names.
    fn types_if_alone(&self, reading: &Reading, candidates: Candidates) -> Option<Vec<Root>> {
        let Self { head, syntax, is_in_records } = *self;
        let types = types_of(candidates, |_| true);
        // A text that is all comment has no name to check.
        let is_all_comment = syntax == Syntax::Text && syntax.first_name(head).is_none();
        if is_in_records || is_all_comment || !reading.is_credible(candidates) {
            return Some(types);
        }
        let names = TopNames::of(head, syntax);
        if types.iter().any(|root| names.any_known_to(root)) { Some(types) } else { None }
    }

    /// The types of a member of a folder or an archive, which must show that it stands for a
    /// message. It does if it begins as a format that tools write in JSON, or has the names of its
    /// given type.
    fn types_if_member(&self, source: &mut Source, candidates: Candidates) -> Option<Vec<Root>> {
        let Self { head, syntax, is_in_records } = *self;
        let json_types = types_of(candidates, is_written_as_json);
        let first_name = syntax.first_name(head).unwrap_or_default();
        let knows_first_name = |root| transcode::knows(root, &first_name);
        if syntax == Syntax::Json && json_types.iter().any(knows_first_name) {
            return Some(json_types);
        }
        let Candidates::Only(root) = candidates else { return None };
        let is_meant = if is_in_records {
            TopNames::of(head, syntax).fit_type(root)
        } else {
            names::is_meant_as(source, syntax, root)
        };
        if is_meant { Some(vec![root.clone()]) } else { None }
    }
}

impl Textual {
    /// The result is `None` if `source` is no JSON or text format that is to be read. `reading` is
    /// how it reads as binary.
    pub fn find(
        source: &mut Source,
        reading: &Reading,
        asked: Wrappers,
        candidates: Candidates,
        origin: InputOrigin,
    ) -> Option<Self> {
        if asked.encoding == Encoding::Binary || reading.is_in_lines() {
            return None;
        }
        let first_record = first_json_record(source, reading, asked);
        let is_in_records = first_record.is_some();
        let head = first_record.as_ref().unwrap_or(&reading.head.bytes);
        let seen = Syntax::of(head);
        let is_type_given = matches!(candidates, Candidates::Only(_));
        let textual = |syntax, types| Some(Self { syntax, is_in_records, types, is_type_given });

        if let Some(forced) = Syntax::asked_by(asked.encoding) {
            if origin != InputOrigin::NamedByUser && seen != Some(forced) {
                return None;
            }
            return textual(forced, types_of(candidates, |_| true));
        }
        let syntax = seen?;
        let has_other_framing = asked.framing != Framing::Auto && !is_in_records;
        if has_other_framing || ForeignFormat::is_other_text(head) {
            return None;
        }
        // A line break is also the tag of field 1, whose string may hold any text.
        if head.starts_with(b"\n") && reading.is_exact() && reading.fit(candidates).fields > 0 {
            return None;
        }
        let start = TextStart { head, syntax, is_in_records };
        let types = match origin {
            InputOrigin::NamedByUser => start.types_if_alone(reading, candidates)?,
            InputOrigin::Member => start.types_if_member(source, candidates)?,
            InputOrigin::NonProtobufMember => return None,
        };
        textual(syntax, types)
    }

    /// `wrappers` are those that have been taken off `source`.
    pub fn open(
        self,
        mut source: Source<'_>,
        mut wrappers: Vec<Wrapper>,
    ) -> Result<(Opened<'_>, Reading)> {
        if self.is_in_records {
            source = transcode::json_of_records(source);
            wrappers.push(Wrapper::Framing(Framing::U32Be));
        }
        let (mut opened, root) =
            transcode::open(source, self.syntax, self.types, self.is_type_given)?;
        opened.wrappers.splice(..0, wrappers);
        let head = Head::of(&mut opened.source);
        opened.source.stored().check()?;
        let reading = Reading { text_type: Some(root), ..Reading::new(opened.framer, head) };
        Ok((opened, reading))
    }
}
