//! JSON and text format, read as the binary messages that they stand for.
//!
//! Each value goes straight from the text to the wire format, by the linked tables, so no message is
//! ever built. One message becomes plain binary. Several become lines of base64, which is the framing
//! that adds no bytes of its own. Each line says where its message is in the text, and names its type if
//! that is not the input's.

mod choice;
mod encode;
mod message;
mod records;
mod scalars;
mod texts;
mod tokens;
mod vocabulary;
mod well_known;

use std::io::{self, Cursor, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

pub use self::choice::knows;
use self::choice::{Choice, with_likeness};
use self::encode::Encoder;
pub use self::records::{begins_json_records, json_of_records};
use self::texts::{Progress, TextType, Texts};
use self::vocabulary::Vocabulary;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::input::dump;
use crate::input::framing::{Framer, LineSource};
use crate::input::syntax::Syntax;
use crate::input::{Framing, Opened, Source, Wrapper};
use crate::schema::{MessageId, Root};

/// Lines are made until there are this many bytes of them.
const BATCH_BYTES: usize = 64 << 10;

/// The binary that `source` stands for, and its type. That is the one candidate if it `is_given`.
pub fn open<'a>(
    source: Source<'a>,
    syntax: Syntax,
    candidates: Vec<Root>,
    is_given: bool,
) -> Result<(Opened<'a>, Root)> {
    let stored = source.stored().clone();
    let source = source.decoded("text".into(), |text| Ok(dump::as_utf8(text)));
    let texts = Texts { source, syntax, progress: Progress::default() };
    let begun = Transcoder::begin(texts, candidates, is_given);
    stored.check()?;
    let (transcoder, framer, root) = begun.map_err(|error| error.within(stored.name()))?;
    let source = Source::streaming(Box::new(transcoder), Some(syntax.to_string()), stored);
    Ok((Opened { source, framer, wrappers: vec![Wrapper::Text(syntax)] }, root))
}

struct Transcoder<'a> {
    texts: Texts<'a>,
    vocabulary: Vocabulary,
    own: TextType,
    ready: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl<'a> Transcoder<'a> {
    /// Chooses the type and reads the first message, after which the framing is known.
    fn begin(
        mut texts: Texts<'a>,
        candidates: Vec<Root>,
        is_given: bool,
    ) -> Result<(Self, Framer, Root)> {
        let Choice { root, text_type: own } = choice::choose(&mut texts, candidates, is_given)?;
        let vocabulary = Vocabulary::new(root.definitions.clone(), texts.syntax);
        let mut encoder = Encoder::new(&vocabulary);
        let mut id = own.message;
        let has_first = texts.has_next();
        let place = texts.place();
        if has_first {
            let outcome = texts.read(own, &mut encoder);
            id = outcome.map_err(|error| with_likeness(error, texts.source.at_hand()))?;
        }
        let is_alone = !texts.has_next() && id == own.message;
        let mut ready = Vec::new();
        let mut framer = Framer::new(Framing::None, &[]);
        if is_alone {
            ready = encoder.out;
        } else {
            place.write(&mut ready);
            add_line(&encoder, id, own, &mut ready);
            framer = Framer::of_made_lines(LineSource::Transcoder);
        }
        let mut transcoder =
            Self { texts, vocabulary, own, ready: Cursor::new(ready), has_ended: false };
        if is_alone {
            transcoder.end()?;
        }
        Ok((transcoder, framer, root))
    }

    fn make_lines(&mut self) -> Result<()> {
        self.ready.set_position(0);
        let lines = self.ready.get_mut();
        lines.clear();
        let mut encoder = Encoder::new(&self.vocabulary);
        while self.texts.has_next() {
            self.texts.release();
            let place = self.texts.place();
            let id = self.texts.read(self.own, &mut encoder)?;
            place.write(lines);
            add_line(&encoder, id, self.own, lines);
            if lines.len() >= BATCH_BYTES {
                return Ok(());
            }
        }
        self.end()
    }

    /// Hands what was skipped to the input, unless that is too much for the type to be right.
    fn end(&mut self) -> Result<()> {
        self.has_ended = true;
        let Progress { omissions, content_bytes, .. } = std::mem::take(&mut self.texts.progress);
        let unknown = &omissions.unknown_names;
        if 2 * unknown.bytes() > content_bytes {
            let type_name = self.vocabulary.definitions.name_of(self.own.message);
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
fn add_line(encoder: &Encoder, id: MessageId, own: TextType, lines: &mut Vec<u8>) {
    if id != own.message {
        lines.extend_from_slice(encoder.vocabulary.definitions.name_of(id).as_bytes());
        lines.push(b' ');
    }
    if encoder.out.is_empty() {
        lines.extend_from_slice(dump::EMPTY_LINE.as_bytes());
    } else {
        lines.extend_from_slice(BASE64_STANDARD.encode(&encoder.out).as_bytes());
    }
    lines.push(b'\n');
}

impl Read for Transcoder<'_> {
    /// A mistake in the text ends the bytes here, and then the run.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_used_up = self.ready.position() == self.ready.get_ref().len() as u64;
        if is_used_up
            && !self.has_ended
            && let Err(error) = self.make_lines()
        {
            self.has_ended = true;
            let stored = self.texts.source.stored();
            stored.fail(error.within(stored.name()));
        }
        self.ready.read(buffer)
    }
}
