//! Apple's Core ML models.

use super::{Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload};
use crate::base::wire::LENGTH;

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("CoreML.Specification.Model", evidence)],
    noun: "Core ML models",
    keys: &[NamedKey::new(
        "layer",
        "layers by their name, and a program's operations by their output",
        &[
            KeySpec::Field("CoreML.Specification.NeuralNetworkLayer.name"),
            KeySpec::Field("CoreML.Specification.MILSpec.Operation.outputs.name"),
        ],
    )],
    hints: &[
        Hint::by("CoreML.Specification.NeuralNetworkLayer", "Layers", "See which", "layer"),
        Hint::by("CoreML.Specification.MILSpec.Operation", "Operations", "See which", "layer"),
    ],
    ..Dialect::PLAIN
};

/// A model has a small version number, named and typed inputs and outputs, and then its kind, in a
/// field whose number is 200 or more.
fn evidence(model: PartialPayload) -> Evidence {
    const DESCRIPTION: u32 = 2;
    const FUNCTIONS: u32 = 20;
    let is_feature = |feature: PartialPayload| {
        feature.any(&[1], PartialPayload::is_text) && feature.has(3, LENGTH)
    };
    let has_features = |[input, output]: [&[u32]; 2]| {
        model.any(input, is_feature) && model.any(output, is_feature)
    };
    let is_described = has_features([&[DESCRIPTION, 1], &[DESCRIPTION, 10]])
        || has_features([&[DESCRIPTION, FUNCTIONS, 2], &[DESCRIPTION, FUNCTIONS, 3]]);
    let is_model =
        is_described && model.integer(1).is_some_and(|version| (1..50).contains(&version));
    Evidence::graded(is_model && model.fields().any(|(tag, _)| tag.number() >= 200), is_model)
}
