//! The vector tiles of maps.

use super::description::Dialect;
use super::evidence::{Evidence, KnownRoot, PartialPayload};
use super::hint::Hint;
use super::keys::{KeySpec, NamedKey};

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("vector_tile.tile", evidence)],
    noun: "vector tiles",
    keys: &[NamedKey::new(
        "layer",
        "layers, by their name",
        // The second is how the specification's own file, which users may give, spells the type.
        &[
            KeySpec::Field("vector_tile.tile.layer.name"),
            KeySpec::Field("vector_tile.Tile.Layer.name"),
        ],
    )],
    hints: &[
        Hint::by("vector_tile.tile.layer", "Layers", "See which layers", "layer"),
        Hint::by("vector_tile.Tile.Layer", "Layers", "See which layers", "layer"),
    ],
    ..Dialect::PLAIN
};

/// A tile is nothing but named layers. Each has a version, which may lie past the sample, and
/// features of one of three kinds whose geometry begins with a move.
fn evidence(tile: PartialPayload) -> Evidence {
    const LAYERS: u32 = 3;
    const VERSION: u32 = 15;
    const MOVE_TO: u8 = 1;
    let is_feature = |feature: PartialPayload| {
        feature.integer(3).is_some_and(|kind| (1..=3).contains(&kind))
            && feature.any(&[4], |geometry| geometry.0.len() >= 3 && geometry.0[0] & 7 == MOVE_TO)
    };
    let is_layer = |layer: PartialPayload| {
        layer.any(&[1], PartialPayload::is_text)
            && (matches!(layer.integer(VERSION), Some(1 | 2)) || layer.any(&[2], is_feature))
    };
    Evidence::strong_if(
        tile.fields().all(|(tag, _)| tag.number() == LAYERS) && tile.any(&[LAYERS], is_layer),
    )
}
