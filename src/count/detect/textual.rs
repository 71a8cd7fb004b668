//! Deciding whether an input is JSON or text format, and which types it may have.

use super::root::Candidates;
use super::sample::Head;
use super::{Reading, Wrappers};
use crate::base::error::Result;
use crate::count::dialect;
use crate::count::transcode;
use crate::input::foreign::Foreign;
use crate::input::syntax::Syntax;
use crate::input::{Encoding, Framing, Opened, Source};
use crate::schema::{Root, builtin};

/// Where an input was found. Folders are full of JSON and text that stand for no message.
#[derive(Clone, Copy, PartialEq)]
pub enum Membership {
    Given,
    Member,
    /// It is a member that a stored result, which the run is compared with, has as not protobuf.
    OtherMember,
}

/// The text that an input has turned out to be.
pub struct Textual {
    syntax: Syntax,
    is_in_records: bool,
    types: Vec<Root>,
    is_type_given: bool,
}

/// The types among `candidates` whose names `is_wanted` takes.
fn types_of(candidates: Candidates, is_wanted: impl Fn(&str) -> bool) -> Vec<Root> {
    let schema = match candidates {
        Candidates::Raw => return Vec::new(),
        Candidates::Only(root) => {
            return Vec::from_iter(is_wanted(root.name()).then(|| root.clone()));
        }
        Candidates::Of(schema) => schema,
    };
    // A `Struct` knows any name, and is among the user's types only because they import it.
    let mut types = schema.own_types();
    types.retain(|root| !builtin::is_well_known(root.name()) && is_wanted(root.name()));
    let known = dialect::roots().filter(|known| {
        (known.is_extended_by_users || !schema.has_own_files()) && is_wanted(known.name)
    });
    let known =
        Vec::from_iter(known.filter(|known| types.iter().all(|own| &**own.name() != known.name)));
    types.extend(known.into_iter().filter_map(|known| schema.root(known.name).ok()));
    types
}

fn is_written_as_json(type_name: &str) -> bool {
    dialect::Dialect::of_root(type_name).is_some_and(|dialect| dialect.is_written_as_json)
}

impl Textual {
    /// `reading` is that of `source` as binary.
    pub fn find(
        source: &mut Source,
        reading: &Reading,
        asked: Wrappers,
        candidates: Candidates,
        membership: Membership,
    ) -> Option<Self> {
        let forced = Syntax::asked_by(asked.encoding);
        if forced.is_none() && asked.encoding == Encoding::Binary
            || reading.framer.notation.is_some()
        {
            return None;
        }
        let may_be_records =
            matches!(asked.framing, Framing::Auto | Framing::U32Be) && forced != Some(Syntax::Text);
        let first_record = may_be_records.then(|| transcode::begins_json_records(source)).flatten();
        let head = first_record.as_ref().unwrap_or(&reading.head.bytes);
        let seen = Syntax::of(head).filter(|_| {
            first_record.is_some() || forced.is_some() || asked.framing == Framing::Auto
        });
        let syntax = match (forced, membership) {
            (Some(forced), Membership::Given) => forced,
            (Some(forced), _) => seen.filter(|&seen| seen == forced)?,
            (None, Membership::Given) => seen.filter(|_| !Foreign::is_other_text(head))?,
            (None, Membership::Member) => seen.filter(|&seen| seen == Syntax::Json)?,
            (None, Membership::OtherMember) => return None,
        };
        let is_unasked_member = forced.is_none() && membership == Membership::Member;
        let types = types_of(candidates, |name| !is_unasked_member || is_written_as_json(name));
        let first_name = syntax.first_name(head).unwrap_or_default();
        let needs_proof = is_unasked_member
            || forced.is_none() && first_record.is_none() && reading.is_credible(candidates);
        let is_proved = || types.iter().any(|root| transcode::knows(root, &first_name));
        let is_type_given = matches!(candidates, Candidates::Only(_));
        (!needs_proof || is_proved()).then_some(Self {
            syntax,
            is_in_records: first_record.is_some(),
            types,
            is_type_given,
        })
    }

    /// `wrappers` are those that have been taken off `source`.
    pub fn open(
        self,
        mut source: Source<'_>,
        mut wrappers: Vec<String>,
    ) -> Result<(Opened<'_>, Reading)> {
        if self.is_in_records {
            source = transcode::json_of_records(source);
            wrappers.push(format!("{} framing", Framing::U32Be));
        }
        let (mut opened, root) =
            transcode::open(source, self.syntax, self.types, self.is_type_given)?;
        opened.wrappers.splice(..0, wrappers);
        let head = Head::of(&mut opened.source);
        opened.source.stored().check()?;
        let reading = Reading { framer: opened.framer, head, text_type: Some(root) };
        Ok((opened, reading))
    }
}
