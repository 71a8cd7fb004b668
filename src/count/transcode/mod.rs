//! JSON and text format, read as the binary messages that they stand for.
//!
//! Each value goes straight from the text to the wire format, by the linked tables, so no message
//! is ever built. A text with one message becomes plain binary. A text with several becomes one
//! line of base64 for each, because that framing adds no `(framing)` bytes to the profile. Each
//! line says where its message is in the text, and names its type if that is not the input's.

mod choice;
mod encode;
mod message;
mod records;
mod scalars;
mod texts;
mod tokens;
mod vocabulary;
mod well_known;

use std::io::{Cursor, Read};

pub use self::choice::knows;
use self::choice::with_other_format;
use self::encode::Encoder;
pub use self::records::{begins_json_records, json_of_records};
use self::texts::{Progress, TextType, Texts};
use self::vocabulary::Vocabulary;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::input::dump::{self, Notation};
use crate::input::framing::{Framer, LineSource};
use crate::input::syntax::Syntax;
use crate::input::{Encoding, Framing, Opened, Source, Wrapper, reader_from_fn};
use crate::schema::{MessageId, Root};

/// Lines are made until there are this many bytes of them.
const BATCH_BYTES: usize = 64 << 10;

/// Returns the binary that `source` stands for, and its type, which is chosen from `candidates`. If
/// the type `is_given` by the user, it is the only candidate.
pub fn open<'a>(
    source: Source<'a>,
    syntax: Syntax,
    candidates: Vec<Root>,
    is_given: bool,
) -> Result<(Opened<'a>, Root)> {
    let stored = source.stored().clone();
    let source = source.decoded("text".into(), |text| Ok(dump::as_utf8(text)));
    let mut texts = Texts { source, syntax, progress: Progress::default() };
    let opened = choice::choose(&mut texts, candidates, is_given).and_then(|choice| {
        let vocabulary = Vocabulary::new(choice.root.definitions.clone(), syntax);
        let transcoder = Transcoder { texts, vocabulary, text_type: choice.text_type };
        Ok((transcoder.open()?, choice.root))
    });
    // An I/O error looks like a truncated text to the parser, so it is checked for first.
    stored.check()?;
    opened.map_err(|error| error.within(stored.name()))
}

struct Transcoder<'a> {
    texts: Texts<'a>,
    vocabulary: Vocabulary,
    text_type: TextType,
}

impl<'a> Transcoder<'a> {
    /// Reads the first message, after which the framing is known.
    fn open(mut self) -> Result<Opened<'a>> {
        let syntax = self.texts.syntax;
        let stored = self.texts.source.stored().clone();
        let opened = |binary, framer| Opened {
            source: Source::streaming(binary, Some(syntax.to_string()), stored),
            framer,
            wrappers: vec![Wrapper::Text(syntax)],
        };
        let mut encoder = Encoder::new(&self.vocabulary);
        let mut id = self.text_type.message;
        let has_first = self.texts.move_to_next();
        let position = self.texts.message_position();
        if has_first {
            let outcome = self.texts.read(self.text_type, &mut encoder);
            id = outcome.map_err(|error| with_other_format(error, self.texts.source.buffered()))?;
        }
        if !self.texts.move_to_next() && id == self.text_type.message {
            let only_message = Cursor::new(encoder.out);
            self.end()?;
            return Ok(opened(Box::new(only_message), Framer::new(Framing::None, &[])));
        }
        let mut first_line = Vec::new();
        position.write(&mut first_line);
        add_line(&encoder, id, self.text_type, &mut first_line);
        // A syntax error ends the stream of lines, and is stored so that it then fails the run.
        let later_lines = reader_from_fn(move |lines| {
            self.make_lines(lines).or_else(|error| {
                let stored = self.texts.source.stored();
                stored.fail(error.within(stored.name()));
                Ok(false)
            })
        });
        let lines = Cursor::new(first_line).chain(later_lines);
        Ok(opened(Box::new(lines), Framer::of_generated_lines(LineSource::Transcoder)))
    }

    /// Adds the next messages to `lines`, and says whether there may be more.
    fn make_lines(&mut self, lines: &mut Vec<u8>) -> Result<bool> {
        let mut encoder = Encoder::new(&self.vocabulary);
        while self.texts.move_to_next() {
            self.texts.release();
            let position = self.texts.message_position();
            let id = self.texts.read(self.text_type, &mut encoder)?;
            position.write(lines);
            add_line(&encoder, id, self.text_type, lines);
            if lines.len() >= BATCH_BYTES {
                return Ok(true);
            }
        }
        self.end()?;
        Ok(false)
    }

    /// Records what was skipped on the input. Fails if unknown names take up over half of the text,
    /// since the type is then probably wrong.
    fn end(&mut self) -> Result<()> {
        let Progress { omissions, content_bytes, .. } = std::mem::take(&mut self.texts.progress);
        let unknown = &omissions.unknown_names;
        if 2 * unknown.bytes() > content_bytes {
            let type_name = self.vocabulary.definitions.name_of(self.text_type.message);
            let message = remark![
                format!("as {type_name}, over half of it has names that the schema lacks: "),
                unknown.list(),
                "; correct ",
                Setting::RootType,
                " or the schema",
            ];
            return Err(Error::new(ErrorKind::Syntax, message));
        }
        self.texts.source.stored().note_omissions(omissions);
        Ok(())
    }
}

/// Appends the message that `encoder` holds, whose type is `id`.
fn add_line(encoder: &Encoder, id: MessageId, text_type: TextType, lines: &mut Vec<u8>) {
    if id != text_type.message {
        lines.extend_from_slice(encoder.vocabulary.definitions.name_of(id).as_bytes());
        lines.push(b' ');
    }
    lines.extend(Notation::default_for(Encoding::Base64).encode_line(&encoder.out).as_bytes());
    lines.push(b'\n');
}
