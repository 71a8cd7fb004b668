//! What the syntax, the edition and the options of a file or a field say about encoding.

use super::descriptor::{Descriptor, features, field, file};

#[derive(Debug, Clone, Copy)]
pub struct Syntax {
    pub has_presence: bool,
    pub has_edition: bool,
    /// Whether repeated numbers are packed.
    pub is_packed: bool,
    /// Whether messages are written as groups.
    pub is_delimited: bool,
}

impl Syntax {
    pub fn of_file(file: Descriptor) -> Self {
        let name = file.text(file::SYNTAX);
        let has_edition = name == b"editions";
        let is_proto3 = name == b"proto3";
        let usual = Self {
            has_presence: !is_proto3,
            has_edition,
            is_packed: is_proto3 || has_edition,
            is_delimited: false,
        };
        file.all(file::OPTIONS)
            .flat_map(|options| options.all(file::FEATURES))
            .fold(usual, Self::with)
    }

    /// The syntax of a field that has these `options`, in a file that has this one.
    pub fn of_field(self, options: Descriptor) -> Self {
        let is_packed = options.integer(field::IS_PACKED).map_or(self.is_packed, |flag| flag != 0);
        options.all(field::FEATURES).fold(Self { is_packed, ..self }, Self::with)
    }

    fn with(self, stated: Descriptor) -> Self {
        let is = |feature, wanted| stated.integer(feature).map(|value| value == wanted);
        Self {
            has_presence: is(features::FIELD_PRESENCE, features::IMPLICIT)
                .map_or(self.has_presence, |is_implicit| !is_implicit),
            is_packed: is(features::REPEATED_FIELD_ENCODING, features::PACKED)
                .unwrap_or(self.is_packed),
            is_delimited: is(features::MESSAGE_ENCODING, features::DELIMITED)
                .unwrap_or(self.is_delimited),
            ..self
        }
    }
}
