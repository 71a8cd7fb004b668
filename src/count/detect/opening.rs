//! Opening one input: taking off its wrappers, or refusing it as another format.

use super::layers::{Search, Wrappers};
use super::lines;
use super::odd_lines::MessageLines;
use super::reading::Reading;
use super::root::Candidates;
use super::sample::Head;
use super::textual::{InputOrigin, Textual};
use crate::base::error::Result;
use crate::input::foreign::ForeignFormat;
use crate::input::framing::{Framer, LineSource};
use crate::input::syntax::Syntax;
use crate::input::{Encoding, Framing, Opened, Source, Wrapper};

/// Takes the wrappers off `source`. Another format is an error, unless the user has asked
/// for the bytes as they are.
pub(crate) fn open<'a>(
    mut source: Source<'a>,
    asked: Wrappers,
    candidates: Candidates,
    origin: InputOrigin,
) -> Result<(Opened<'a>, Reading)> {
    if source.stored().is_message_list() {
        let reading = Reading::new(
            Framer::of_generated_lines(LineSource::MessageList),
            Head::of(&mut source),
        );
        source.stored().check()?;
        return Ok((Opened { source, framer: reading.framer, wrappers: Vec::new() }, reading));
    }
    let mut search = Search { asked, candidates, has_whole_input: true, layers: 0 };
    // The search would take an encoding of JSON or text format for base64 or hex. So it is told
    // that the bytes are binary, and `Textual::find` handles those two below.
    if Syntax::asked_by(asked.encoding).is_some() {
        search.asked.encoding = Encoding::Binary;
    }
    let mut wrappers = Vec::new();
    let (mut source, mut reading) = search.take_off_layers(source, &mut wrappers);
    source.stored().check()?;
    if let Some(textual) = Textual::find(&mut source, &reading, asked, candidates, origin) {
        return textual.open(source, wrappers);
    }
    let is_asked_as_it_is = asked.framing == Framing::None || asked.encoding == Encoding::Binary;
    if !is_asked_as_it_is
        && !reading.is_saved_profile()
        && let Some(foreign) = reading.foreign_format()
        && !reading.is_credible(candidates)
        && !reading.outranks_magic(&mut source, asked.framing)
    {
        let within = if wrappers.is_empty() {
            String::new()
        } else {
            format!(", under its {},", Wrapper::list(&wrappers, " and "))
        };
        let foreign = dump_with_odd_line(&reading.head).unwrap_or(foreign);
        return Err(foreign.refusal(&format!("{}{within}", source.stored().name())));
    }
    reading.abridge_if_useful(&mut source, candidates);
    if reading.framer.framing() != Framing::None {
        wrappers.push(Wrapper::Framing(reading.framer.framing()));
    }
    Ok((Opened { source, framer: reading.framer, wrappers }, reading))
}

/// How the error describes a `text` that is lines of messages apart from some odd line.
fn dump_with_odd_line(text: &Head) -> Option<ForeignFormat> {
    let found = MessageLines::of(text, &lines::possible_notations(text))?;
    Some(ForeignFormat::of_odd_line(found.notation.encoding, found.first_odd?))
}
