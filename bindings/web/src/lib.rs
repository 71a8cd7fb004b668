//! The engine of the page, as WebAssembly. `worker.js` runs it.
//!
//! The script has a list of files, of which the first is a [`Request`] in JSON. It calls [`answer`],
//! which reads what it needs of the files, piece by piece.

mod choices;
mod given;
mod host;
mod measured;
mod question;
mod schemas;
mod side;
mod wording;

use std::cell::RefCell;
use std::io::{self, BufWriter, Write};

use protoprofile::{Flags, Format, printable};
use serde::{Deserialize, Serialize};

use self::given::Given;
use self::host::{AnswerWriter, FileReader};
use self::measured::Measured;
use self::question::Question;
use self::wording::{Controls, Failure};

/// `scripts/types.js` has the forms of the requests and of their answers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    /// Classifies each file or folder as a schema or an input.
    Sort(Given),
    /// Lists the types that the input may have, best fit first.
    Types(Question),
    /// Measures, and keeps the result for the requests below. The answer is its summary.
    Measure(Question),
    /// The result as the page that the frame shows.
    Show,
    /// The result in the `format` of this name, as the command writes it. `question` is the one
    /// that was measured, since some formats need it to be measured again.
    Download { format: String, question: Question },
    /// The result in the form that a later diff can use in place of its files.
    Save,
}

thread_local! {
    static MEASURED: RefCell<Option<Measured>> = const { RefCell::new(None) };
}

fn write_json(value: &impl Serialize, out: &mut dyn Write) -> Result<(), Failure> {
    Ok(serde_json::to_writer(out, value).map_err(io::Error::from)?)
}

fn with_result(write: impl FnOnce(&Measured) -> Result<(), Failure>) -> Result<(), Failure> {
    MEASURED.with_borrow(|measured| match measured {
        Some(measured) => write(measured),
        None => Err(Failure("nothing has been measured".into())),
    })
}

fn try_answer(request: FileReader, out: &mut dyn Write) -> Result<(), Failure> {
    let request = serde_json::from_reader(io::BufReader::new(request)).map_err(io::Error::from)?;
    match request {
        Request::Sort(given) => write_json(&given.sort()?, out),
        Request::Types(question) => write_json(&question.type_names(), out),
        Request::Measure(question) => {
            let (measured, reading) = question.measure()?;
            let notices = question.notices(&reading);
            write_json(&measured.summary(reading, notices), out)?;
            MEASURED.set(Some(measured));
            Ok(())
        }
        Request::Show => with_result(|measured| measured.render(Format::Html, &Controls, out)),
        Request::Download { format: name, question } => {
            let Some((_, format)) = Format::NAMES.into_iter().find(|&(known, _)| known == name)
            else {
                return Err(Failure(format!("there is no format called {name}")));
            };
            match question.overview_for(format)? {
                Some(overview) => overview.render(format, &Flags, out),
                None => with_result(|measured| measured.render(format, &Flags, out)),
            }
        }
        Request::Save => with_result(|measured| measured.save(out)),
    }
}

/// Answers the request, which is file 0 and is `request_bytes` long. If this returns false, what it
/// wrote as the answer is an error message.
// SAFETY: the script finds the function by this name, which nothing else in the module has.
#[unsafe(no_mangle)]
pub extern "C" fn answer(request_bytes: u32) -> bool {
    let mut out = BufWriter::with_capacity(1 << 20, AnswerWriter);
    let outcome = try_answer(FileReader::new(0, request_bytes.into()), &mut out);
    if let Err(Failure(message)) = &outcome {
        let _ = out.write_all(printable(message).as_bytes());
    }
    outcome.is_ok()
}
