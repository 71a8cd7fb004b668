//! Finding out from the start of an input how it is wrapped, and what type it holds.

mod root;
mod sample;
mod score;

use std::io::{self, Read};

pub(crate) use self::root::{Candidates, Ranked};
use self::sample::{Head, Sample, Soundness};
pub(crate) use self::score::Score;
use crate::error::Result;
use crate::input::foreign::Foreign;
use crate::input::framing::Framer;
use crate::input::{Encoding, Framing, Input, Opened, Progress, Source, dump};
use crate::schema::Root;
use crate::text;

/// In the order in which ties are settled.
const FRAMINGS: [Framing; 6] = [
    Framing::None,
    Framing::K8s,
    Framing::TfRecord,
    Framing::Grpc,
    Framing::Confluent,
    Framing::Delimited,
];

/// One way to read the start of an input.
pub(crate) struct Reading {
    encoding: Encoding,
    framer: Framer,
    /// After decoding.
    head: Head,
}

/// Readings compare by the distinct fields that a fitting type recognises, then by soundness.
type Merit = (usize, Soundness);

impl Reading {
    fn sample(&self) -> Sample<'_> {
        Sample::new(&self.head, self.framer)
    }

    pub fn is_empty(&self) -> bool {
        self.sample().messages.iter().all(|message| message.bytes.is_empty())
    }

    /// Whether it is text that nothing decodes and that does not parse.
    pub fn is_stray_text(&self) -> bool {
        text::is_readable(&self.head.bytes) && self.sample().soundness < Soundness::Exact
    }

    pub fn rank(&self, candidates: Candidates) -> Vec<Ranked> {
        candidates.rank(&self.sample())
    }

    /// The type that fits best, if any does. Own types that tie are an error.
    pub fn root(&self, candidates: Candidates) -> Result<Option<Root>> {
        let sample = self.sample();
        root::choose(candidates.best(&sample), &sample)
    }
}

fn merit(sample: &Sample, candidates: Candidates) -> Merit {
    (candidates.best(sample).first().map_or(0, |best| best.score.distinct), sample.soundness)
}

/// Opens `input` and takes off its wrappers, as far as they are not given.
pub(crate) fn open<'a>(
    input: Input<'a>,
    (encoding, framing): (Encoding, Framing),
    candidates: Candidates,
    progress: &Progress,
) -> Result<(Opened<'a>, Reading)> {
    let mut wrappers = Vec::new();
    let mut source = input.open(progress)?.decompressed(&mut wrappers);
    let head = Head::of(&mut source);
    source.stored().check()?;

    let framed = |encoding, head| best_framing(encoding, head, framing, candidates);
    let reading = match encoding {
        Encoding::Binary => framed(encoding, head),
        Encoding::Auto => {
            let dumps =
                [Encoding::Hex, Encoding::Base64].into_iter().filter(|&it| is_dump(&head, it));
            let decoded = dumps.map(|it| framed(it, decoded_head(&head, it))).collect();
            best_encoding(
                framed(Encoding::Binary, head),
                decoded,
                candidates,
                source.stored().name(),
            )?
        }
        _ => framed(encoding, decoded_head(&head, encoding)),
    };
    if reading.encoding != Encoding::Binary {
        wrappers.push(reading.encoding.to_string());
        source = decoded(source, reading.encoding).decompressed(&mut wrappers);
    }
    if reading.framer.framing != Framing::None {
        wrappers.push(format!("{} framing", reading.framer.framing));
    }
    Ok((Opened { source, framer: reading.framer, wrappers }, reading))
}

fn decoded(text: Source, encoding: Encoding) -> Source {
    text.decoded(encoding.to_string(), |text| Ok(dump::reader(encoding, text)))
}

/// What `text` stands for as far as it decodes, and whether that is to its end.
fn decode(text: &[u8], is_whole: bool, encoding: Encoding) -> (Vec<u8>, bool) {
    let mut bytes = Vec::new();
    let fault = dump::reader(encoding, text).read_to_end(&mut bytes).err();
    (bytes, fault.is_none_or(|fault| !is_whole && fault.kind() == io::ErrorKind::UnexpectedEof))
}

fn is_dump(text: &Head, encoding: Encoding) -> bool {
    // Enough to turn binary data away at once.
    let start = &text.bytes[..text.bytes.len().min(64)];
    decode(start, false, encoding).1
        && matches!(decode(&text.bytes, text.is_whole, encoding), (bytes, true) if !bytes.is_empty())
}

/// The head of what `text` stands for, without any compression.
fn decoded_head(text: &Head, encoding: Encoding) -> Head {
    let (bytes, _) = decode(&text.bytes, text.is_whole, encoding);
    let inner = Input::bytes(&bytes).open(&Progress::default());
    let head = inner.map(|it| Head::of(&mut it.decompressed(&mut Vec::new()))).unwrap_or_default();
    Head { is_whole: head.is_whole && text.is_whole, ..head }
}

/// Chooses between reading an input as it is and as one of the dumps that it could be.
fn best_encoding(
    binary: Reading,
    decoded: Vec<Reading>,
    candidates: Candidates,
    name: &str,
) -> Result<Reading> {
    let foreign = Foreign::resembled_by(&binary.head.bytes);
    if decoded.is_empty() && foreign.is_none() {
        return Ok(binary);
    }
    let (fit, soundness) = merit(&binary.sample(), candidates);
    // Text is seldom a whole message by chance. Those that are text mostly begin with field 1.
    let is_message =
        soundness == Soundness::Exact && (fit > 0 || binary.head.bytes.starts_with(b"\n"));
    let merited =
        decoded.into_iter().map(|reading| (merit(&reading.sample(), candidates), reading));
    match (merited.rev().max_by_key(|(merit, _)| *merit), foreign) {
        (Some((merit, _)), _) if is_message && merit <= (fit, soundness) => Ok(binary),
        (Some((merit, _)), _) if soundness == Soundness::Exact && merit < (0, soundness) => {
            Ok(binary)
        }
        (Some((_, reading)), _) => Ok(reading),
        (None, Some(Foreign::Utf16)) if fit > 0 && binary.framer.framing != Framing::None => {
            Ok(binary)
        }
        (None, Some(foreign)) if !is_message => Err(foreign.refusal(name)),
        (None, _) => Ok(binary),
    }
}

fn best_framing(encoding: Encoding, head: Head, asked: Framing, candidates: Candidates) -> Reading {
    let framer = match asked {
        Framing::Auto => find_framer(&head, candidates),
        _ => Framer::new(asked, &head.bytes),
    };
    Reading { encoding, framer, head }
}

fn find_framer(head: &Head, candidates: Candidates) -> Framer {
    let [unframed, framers @ ..] = FRAMINGS.map(|framing| Framer::new(framing, &head.bytes));
    if let Some(proved) = framers.iter().find(|framer| framer.is_proved_by(&head.bytes)) {
        return *proved;
    }
    let rivals = framers.into_iter().filter_map(|framer| {
        let sample = Sample::new(head, framer);
        let is_hopeless = sample.soundness == Soundness::Broken && sample.messages.len() < 2;
        (sample.is_plausible(framer.framing, head) && !is_hopeless)
            .then(|| (framer, merit(&sample, candidates)))
    });
    let rivals: Vec<_> = rivals.collect();
    if rivals.is_empty() {
        return unframed;
    }
    let plain = merit(&Sample::new(head, unframed), candidates);
    let mut best = (unframed, plain);
    for (framer, (fit, soundness)) in rivals {
        // The other framings begin with a zero or a one, as no message can. These two need proof.
        let needs_proof = matches!(framer.framing, Framing::Delimited | Framing::TfRecord);
        let is_credible = !needs_proof
            || soundness >= Soundness::Likely
            || fit > 0 && plain.1 < Soundness::Likely;
        if is_credible && (fit, soundness) > best.1 {
            // Short gRPC frames also read as delimited records, and a cut must not tip that tie.
            let soundness =
                if soundness == Soundness::Unproven { Soundness::Likely } else { soundness };
            best = (framer, (fit, soundness));
        }
    }
    best.0
}
