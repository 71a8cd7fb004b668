//! JSON and text format, read as the binary messages that they stand for.
//!
//! One message becomes plain binary. Several become lines of base64, which is the framing that adds
//! no bytes of its own. A message of another type than the input's follows that type's name.

mod encode;
mod mistakes;
mod mixed;
mod parse;
mod pool;
mod records;
mod texts;

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use self::mixed::Parsers;
use self::parse::Parser;
pub use self::records::{begins_json_records, json_of_records};
use self::texts::{MessageText, Texts};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::{text, wire};
use crate::count::dialect::{self, Evidence, PartialPayload};
use crate::input::dump::{self, Notation};
use crate::input::framing::Framer;
use crate::input::syntax::Syntax;
use crate::input::{Encoding, Framing, Opened, Source, Stored, Wrapper};
use crate::schema::{self, Root};

/// The type is chosen by the messages that begin within this many bytes.
const TELLING_BYTES: usize = 64 << 10;

/// Whether `root` has a field that JSON or text calls `name`.
pub fn knows(root: &Root, name: &str) -> bool {
    let letters = |name: &str| name.replace('_', "").to_lowercase();
    let wanted = letters(name);
    let mut fields = root.definitions[root.message].fields.iter();
    fields.any(|field| field.json_name.as_deref() == Some(name) || letters(&field.name) == wanted)
}

/// The binary that `source` stands for, and its type: the only one of `candidates` that knows every
/// name. Unless the one candidate `is_given`, it must also know the names at the top.
pub fn open<'a>(
    source: Source<'a>,
    syntax: Syntax,
    candidates: Vec<Root>,
    is_given: bool,
) -> Result<(Opened<'a>, Root)> {
    let stored = source.stored().clone();
    let mut texts =
        Texts::new(source.decoded("text".into(), |text| Ok(dump::as_utf8(text))), syntax);
    let chosen =
        first_texts(&mut texts).and_then(|first| begin(&first, syntax, candidates, is_given));
    stored.check()?;
    let (parsers, framer, ready) = chosen.map_err(|error| error.within(stored.name()))?;
    let root = parsers.root.clone();
    let reader = Transcoder { texts, parsers, ready: Cursor::new(ready), stored: stored.clone() };
    let source = Source::streaming(Box::new(reader), Some(syntax.to_string()), stored);
    let wrappers = vec![Wrapper::Text(syntax)];
    Ok((Opened { source, framer, wrappers }, root))
}

/// Chooses the type by the `first` messages, and returns how they are framed and their bytes.
fn begin(
    first: &[MessageText],
    syntax: Syntax,
    candidates: Vec<Root>,
    is_given: bool,
) -> Result<(Parsers, Framer, Vec<u8>)> {
    let deciding = mixed::of_one_type(first, &candidates);
    let (parser, mut messages) = choose(&deciding, syntax, candidates, is_given)?;
    let mut parsers = Parsers::new(parser);
    if first.len() <= 1 {
        return Ok((parsers, Framer::new(Framing::None, &[]), messages.pop().unwrap_or_default()));
    }
    let mut lines = Vec::new();
    if messages.len() == first.len() {
        lines.extend(messages.iter().flat_map(|message| line_of(message, None)));
    } else {
        for text in first {
            let (message, type_name) = parsers.binary_of(text)?;
            lines.extend(line_of(&message, type_name));
        }
    }
    let plain = Framer::of_lines(Notation::plainest(Encoding::Base64));
    Ok((parsers, Framer { names_types: true, ..plain }, lines))
}

fn line_of(message: &[u8], type_name: Option<&str>) -> Vec<u8> {
    let mut line = Notation::plainest(Encoding::Base64).encode_line(message) + "\n";
    if let Some(name) = type_name {
        line.insert_str(0, &format!("{name} "));
    }
    line.into_bytes()
}

/// The first messages: two at least, if there are as many.
fn first_texts<'a>(texts: &mut Texts<'a>) -> Result<Vec<MessageText<'a>>> {
    let mut first = Vec::new();
    let mut bytes = 0;
    while (first.len() < 2 || bytes < TELLING_BYTES)
        && let Some(text) = texts.next()?
    {
        bytes += text.bytes.len();
        first.push(text);
    }
    Ok(first)
}

/// The parser of the type that fits the `first` messages, and what it makes of them.
fn choose(
    first: &[&MessageText],
    syntax: Syntax,
    mut candidates: Vec<Root>,
    is_given: bool,
) -> Result<(Parser, Vec<Vec<u8>>)> {
    let names = Vec::from_iter(first.iter().flat_map(|text| syntax.top_names(&text.bytes)));
    if !is_given {
        let known = |root: &Root| names.iter().filter(|name| knows(root, name)).count();
        let most = candidates.iter().map(known).max().filter(|&most| most > 0 || names.is_empty());
        candidates.retain(|root| Some(known(root)) == most);
    }
    let mut fitting = Vec::new();
    let mut first_failure = None;
    for root in candidates {
        let name = root.name().clone();
        let parsed = Parser::new(root, syntax).and_then(|parser| {
            let messages =
                first.iter().map(|text| parser.binary_of(text)).collect::<Result<Vec<_>>>()?;
            Ok((parser, messages))
        });
        match parsed {
            Ok((parser, messages)) if !is_given && is_accident(&parser.root, &messages) => {}
            Ok(found) => fitting.push(found),
            Err(error) if is_given => return Err(error),
            Err(error) => {
                first_failure =
                    first_failure.or(Some(error.within(format!("no type fits; as {name}"))))
            }
        }
    }
    if fitting.len() > 1 {
        let names = schema::list(fitting.iter().map(|(parser, _)| &**parser.root.name()));
        return Err(Error::usage(remark![
            format!("these types know every name in it: {names}; choose one with "),
            Setting::RootType
        ]));
    }
    fitting.pop().ok_or_else(|| first_failure.unwrap_or_else(|| no_type(syntax, names.first())))
}

/// Whether a built-in type knows the names only by chance, as several know `version`. That is so
/// unless the `messages` nest, or show the evidence of its format.
fn is_accident(root: &Root, messages: &[Vec<u8>]) -> bool {
    let Some(known) = dialect::roots().find(|known| known.name == &**root.name()) else {
        return false;
    };
    let is_message = |field: wire::Field| {
        root.definitions
            .field_for(Some(root.message), field.tag)
            .and_then(|known| known.message())
            .is_some()
    };
    let is_telling = |message: &Vec<u8>| {
        wire::fields(message).any(is_message)
            || (known.evidence)(PartialPayload(message)) > Evidence::None
    };
    !messages.iter().any(is_telling)
}

fn no_type(syntax: Syntax, name: Option<&String>) -> Error {
    let lack = name.map_or("there is no schema".into(), |name| {
        format!("no known type fits fields such as {}", text::quote(name))
    });
    let message = remark![
        format!(
            "it is {syntax}, which only a schema can turn into binary protobuf, and {lack}; give yours with "
        ),
        Setting::Proto,
        " or ",
        Setting::DescriptorSet,
        ", and ",
        Setting::RootType,
    ];
    Error::new(ErrorKind::Input, message)
}

/// Reads the messages after the first ones, each as a line.
struct Transcoder<'a> {
    texts: Texts<'a>,
    parsers: Parsers,
    ready: Cursor<Vec<u8>>,
    stored: Arc<Stored<'a>>,
}

impl Read for Transcoder<'_> {
    /// A mistake in the text ends the bytes here, and then the run.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.position() == self.ready.get_ref().len() as u64 {
            let next = self
                .texts
                .next()
                .and_then(|text| text.map(|text| self.parsers.binary_of(&text)).transpose());
            match next {
                Ok(Some((message, name))) => self.ready = Cursor::new(line_of(&message, name)),
                Ok(None) => {}
                Err(error) => self.stored.fail(error.within(self.stored.name())),
            }
        }
        self.ready.read(buffer)
    }
}
