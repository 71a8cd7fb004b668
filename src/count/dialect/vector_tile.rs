//! The vector tiles of maps.

use super::{Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload};

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("vector_tile.tile", evidence)],
    noun: "vector tiles",
    keys: &[NamedKey::new(
        "layer",
        "layers, by their name",
        // The second spelling is that of the specification's `.proto` file, which users may pass.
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

/// A tile is nothing but named layers. Each has features, and a version that may lie past the bytes
/// that detection reads.
fn evidence(tile: PartialPayload) -> Evidence {
    const LAYERS: u32 = 3;
    // In a layer.
    const NAME: u32 = 1;
    const FEATURES: u32 = 2;
    const VERSION: u32 = 15;
    let is_layer = |layer: PartialPayload| {
        layer.has_text(NAME)
            && (matches!(layer.integer(VERSION), Some(1 | 2)) || layer.any(&[FEATURES], is_feature))
    };
    let has_only_layers = tile.fields().all(|(tag, _)| tag.number() == LAYERS);
    Evidence::strong_if(has_only_layers && tile.any(&[LAYERS], is_layer))
}

/// A feature is a point, a line or a polygon, which are types 1 to 3. Its geometry begins with a
/// command to move, in the low three bits of a byte, and two coordinates.
fn is_feature(feature: PartialPayload) -> bool {
    const TYPE: u32 = 3;
    const GEOMETRY: u32 = 4;
    const MOVE_TO: u8 = 1;
    let begins_with_move = |path: PartialPayload| path.0.len() >= 3 && path.0[0] & 0b111 == MOVE_TO;
    matches!(feature.integer(TYPE), Some(1..=3)) && feature.any(&[GEOMETRY], begins_with_move)
}
