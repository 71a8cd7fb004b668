//! The tokenizers of SentencePiece.

use super::description::Dialect;
use super::evidence::{Evidence, KnownRoot, PartialPayload};
use super::hint::Hint;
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

/// A model begins with scored pieces, among which one stands for all that is unknown.
fn evidence(model: PartialPayload) -> Evidence {
    const PIECES: u32 = 1;
    const TYPE: u32 = 3;
    const UNKNOWN: u64 = 2;
    const TELLING_PIECES: usize = 5;
    let is_scored = |piece: &PartialPayload| piece.has(1, LENGTH) && piece.has(2, FIXED32);
    let are_scored = model.all(PIECES).filter(is_scored).nth(TELLING_PIECES).is_some();
    let unknown = || model.all(PIECES).filter(|piece| piece.integer(TYPE) == Some(UNKNOWN)).count();
    Evidence::strong_if(are_scored && unknown() == 1)
}
