//! The options of a walk, resolved against its schema.
//!
//! `build` makes the `Plan`, with a `Split` for each type that a key applies to. During the walk,
//! `Paths` gives each path of a tally its `Rule`, and `key` finds the value to split a message by.

mod build;
mod bytes_as;
mod external;
mod key;
mod key_default;
mod key_text;
mod options;
mod paths;
mod request;
mod requested_splits;
mod resolved;
mod rule;
mod sought;
mod split;
mod type_names;
mod window;

pub(crate) use self::bytes_as::{BytesFieldOpener, begins_wrapper};
pub(crate) use self::key::{Leaf, NAMING_FIELDS, likely_name};
pub(crate) use self::key_text::{can_be_shown_as, show};
pub(crate) use self::options::{FILE_KEY, PathOptions};
pub(crate) use self::paths::Paths;
pub use self::request::{KeyWord, named_keys};
pub(crate) use self::request::{RequestedKey, TrackerSetup, is_numbered, split_key_and_regex};
pub(crate) use self::resolved::Plan;
pub(crate) use self::rule::{
    Action, ExternalReference, Hook, MAX_GUESS_LEVELS, MAX_GUESS_PATHS, MAX_LEVELS, MAX_NODES,
    MAX_PATHS, Rule,
};
pub(crate) use self::sought::SoughtValues;
pub(crate) use self::split::{ANY, NO_MATCH, OTHER, Split, SplitKind, UNSET};
pub(crate) use self::window::is_timeline;
