//! What the syntax, the edition and the options of a file or a field say about encoding.

use super::descriptor::{Descriptor, features, field, file};

#[derive(Debug, Clone, Copy)]
pub struct Syntax {
    /// Whether an absent field differs from one that has its zero value.
    pub has_presence: bool,
    /// Whether an edition makes the field required. In proto2, its label does that.
    pub is_required: bool,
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
        let mut syntax = Self {
            has_presence: !is_proto3,
            is_required: false,
            has_edition,
            is_packed: is_proto3 || has_edition,
            is_delimited: false,
        };
        for options in file.all(file::OPTIONS) {
            for stated in options.all(file::FEATURES) {
                syntax.apply_features(stated);
            }
        }
        syntax
    }

    /// The syntax of a field that has these `options`, in a file that has this syntax.
    pub fn of_field(mut self, options: Descriptor) -> Self {
        if let Some(flag) = options.integer(field::IS_PACKED) {
            self.is_packed = flag != 0;
        }
        for stated in options.all(field::FEATURES) {
            self.apply_features(stated);
        }
        self
    }

    fn apply_features(&mut self, stated: Descriptor) {
        if let Some(value) = stated.integer(features::FIELD_PRESENCE) {
            self.has_presence = value != features::IMPLICIT;
            self.is_required = value == features::LEGACY_REQUIRED;
        }
        if let Some(value) = stated.integer(features::REPEATED_FIELD_ENCODING) {
            self.is_packed = value == features::PACKED;
        }
        if let Some(value) = stated.integer(features::MESSAGE_ENCODING) {
            self.is_delimited = value == features::DELIMITED;
        }
    }
}
