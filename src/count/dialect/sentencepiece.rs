//! The tokenizers of SentencePiece.

use super::{Dialect, Evidence, Hint, KnownRoot, PartialPayload};
use crate::base::wire::{FIXED32, LENGTH};

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("sentencepiece.ModelProto", evidence)],
    hints: &[Hint::by(
        "sentencepiece.ModelProto.SentencePiece",
        "Pieces",
        "See which kinds",
        "SentencePiece.type",
    )],
    ..Dialect::PLAIN
};

/// A model begins with its tokens (pieces), each with a score. Exactly one has the type `UNKNOWN`.
fn evidence(model: PartialPayload) -> Evidence {
    const PIECES: u32 = 1;
    // In a piece.
    const TEXT: u32 = 1;
    const SCORE: u32 = 2;
    const TYPE: u32 = 3;
    const UNKNOWN_TYPE: u64 = 2;
    const MIN_PIECES: usize = 6;
    let is_scored = |piece: &PartialPayload| piece.has(TEXT, LENGTH) && piece.has(SCORE, FIXED32);
    let is_unknown = |piece: &PartialPayload| piece.integer(TYPE) == Some(UNKNOWN_TYPE);
    let are_scored = model.all(PIECES).filter(is_scored).count() >= MIN_PIECES;
    Evidence::strong_if(are_scored && model.all(PIECES).filter(is_unknown).count() == 1)
}
