//! JSON messages that name their types by their first key, as OTLP's signals do. One file may hold
//! several such types.

use super::parse::Parser;
use super::texts::MessageText;
use crate::base::error::Result;
use crate::count::dialect::{self, Dialect};
use crate::input::syntax::Syntax;
use crate::schema::Root;

/// The first key of a message is sought within this many bytes.
const KEY_BYTES: usize = 256;

/// The full name of the type that `text` names, if it names one.
fn type_named_by(text: &MessageText) -> Option<&'static str> {
    let key = Syntax::Json.first_name(&text.bytes[..text.bytes.len().min(KEY_BYTES)])?;
    let mut known = dialect::ALL.iter().flat_map(|dialect| dialect.json_types);
    known.find(|&&(own_key, _)| own_key == key).map(|&(_, type_name)| type_name)
}

/// Those of the `first` messages by which the input's own type is chosen. They are the ones of the
/// first candidate that any names.
pub fn of_one_type<'t, 'a>(
    first: &'t [MessageText<'a>],
    candidates: &[Root],
) -> Vec<&'t MessageText<'a>> {
    let is_candidate = |name: &&str| candidates.iter().any(|root| &**root.name() == *name);
    let Some(own) = first.iter().filter_map(type_named_by).find(is_candidate) else {
        return first.iter().collect();
    };
    first.iter().filter(|text| type_named_by(text).is_none_or(|name| name == own)).collect()
}

/// The parser of an input's own type, and those of the others that its messages have named.
pub struct Parsers {
    own: Parser,
    /// The input's own type, among definitions that also have the others.
    pub root: Root,
    has_others: bool,
    others: Vec<Parser>,
}

impl Parsers {
    pub fn new(own: Parser) -> Self {
        let mut root = own.root.clone();
        let widest = Dialect::of_root(root.name()).and_then(|dialect| dialect.json_types.last());
        if root.definitions.is_built_in(root.message)
            && let Some(Root { definitions, .. }) = widest.and_then(|(_, name)| Root::builtin(name))
            && let Some(message) = definitions.message_named(root.name())
        {
            root = Root { definitions, message };
        }
        Self { own, root, has_others: widest.is_some(), others: Vec::new() }
    }

    /// The binary that `text` stands for, and the name of its type if that is not the input's own.
    pub fn binary_of(&mut self, text: &MessageText) -> Result<(Vec<u8>, Option<&'static str>)> {
        let Some((name, root)) = self.other_type_of(text) else {
            return Ok((self.own.binary_of(text)?, None));
        };
        let known = self.others.iter().position(|parser| parser.root.message == root.message);
        let index = known.unwrap_or(self.others.len());
        if known.is_none() {
            self.others.push(Parser::new(root, Syntax::Json)?);
        }
        Ok((self.others[index].binary_of(text)?, Some(name)))
    }

    fn other_type_of(&self, text: &MessageText) -> Option<(&'static str, Root)> {
        if !self.has_others {
            return None;
        }
        let name = type_named_by(text).filter(|&name| name != &**self.root.name())?;
        let definitions = self.root.definitions.clone();
        Some((name, Root { message: definitions.message_named(name)?, definitions }))
    }
}
