//! The engine of the page, as WebAssembly. `worker.js` runs it.
//!
//! The script has a list of files, of which the first is a [`Request`] in JSON. It calls [`answer`],
//! which reads what it needs of the files, piece by piece.

mod host;
mod question;

use std::cell::RefCell;
use std::io::{self, BufWriter, Write};

use protoprofile::{Flags, Format, printable};
use serde::Deserialize;

use self::host::{AnswerWriter, FileReader};
use self::question::{Measured, Question};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    /// The answer is the keys that the files could be split by, in JSON.
    Measure(Question),
    /// The answer is the types that the files may have, best fit first, in JSON.
    Types(Question),
    /// The answer is what was last measured, in the format of this name.
    Render(String),
}

/// The message that the command line would give. The page's menus name the flags that they stand for.
struct Failure(String);

impl From<protoprofile::Error> for Failure {
    fn from(error: protoprofile::Error) -> Self {
        Self(error.remark().worded(&Flags))
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self(cause.to_string())
    }
}

thread_local! {
    static MEASURED: RefCell<Option<Measured>> = const { RefCell::new(None) };
}

fn try_answer(request: FileReader, out: &mut dyn Write) -> Result<(), Failure> {
    let request = serde_json::from_reader(io::BufReader::new(request)).map_err(io::Error::from)?;
    match request {
        Request::Measure(question) => {
            let measured = question.measure()?;
            serde_json::to_writer(out, &measured.keys()).map_err(io::Error::from)?;
            MEASURED.set(Some(measured));
            Ok(())
        }
        Request::Types(question) => question.list_types(out),
        Request::Render(name) => MEASURED.with_borrow(|measured| {
            let format = Format::NAMES.into_iter().find(|&(known, _)| known == name);
            let Some((measured, (_, format))) = measured.as_ref().zip(format) else {
                return Err(Failure(format!("there is nothing to write as {name}")));
            };
            measured.render(format, out)
        }),
    }
}

/// Answers the request, which has this many bytes. If it returns false, the answer is the message
/// of an error.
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
