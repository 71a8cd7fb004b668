//! Profiles in pprof's format.

use super::string_table::{Lookup, Reference, StringTable};
use super::table::{Table, Tables};
use super::{
    Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload, Slot, Tracking,
};
use crate::base::wire::{self, VARINT};

const PROFILE: &str = "perftools.profiles.Profile";
const LABEL_KEY: &str = "perftools.profiles.Label.key";
// The slots for a label's `key` and `str`, which both hold an index into the string table.
const KEY_SLOT: Slot = Slot(0);
const VALUE_SLOT: Slot = Slot(1);

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new(PROFILE, evidence)],
    noun: "pprof",
    keys: &[NamedKey::new(
        "label",
        "the labels of samples, by their key",
        &[KeySpec::Field(LABEL_KEY)],
    )],
    hints: &[
        Hint::by("perftools.profiles.Label", "Labels", "See which", "label"),
        Hint::largest("perftools.profiles.Sample", "Samples", "See the longest", "**.sample"),
        Hint::largest(
            "perftools.profiles.Function",
            "Functions",
            "See the longest names",
            "**.string_table",
        ),
    ],
    tracking: Some(Tracking::plain(
        &[PROFILE],
        &[(LABEL_KEY, KEY_SLOT), ("perftools.profiles.Label.str", VALUE_SLOT)],
        |wanted, _| LABELS.tracker(wanted),
    )),
    needed_by_rest: &[
        "perftools.profiles.Profile.string_table",
        "perftools.profiles.Profile.sample_type",
        "perftools.profiles.Sample.value",
        "perftools.profiles.Line.function_id",
        "perftools.profiles.Location.id",
        "perftools.profiles.Function.id",
        "perftools.profiles.Mapping.id",
    ],
    // Go writes the names of files and the values of labels as it finds them.
    has_binary_strings: true,
    tables: Some(Tables { roots: &[PROFILE], all: TABLES }),
    ..Dialect::PLAIN
};

const TABLES: &[Table] = &[
    Table::of_strings(
        "perftools.profiles.Profile.string_table",
        &[
            "perftools.profiles.Profile.drop_frames",
            "perftools.profiles.Profile.keep_frames",
            "perftools.profiles.Profile.comment",
            "perftools.profiles.Profile.default_sample_type",
            "perftools.profiles.Profile.doc_url",
            "perftools.profiles.ValueType.type",
            "perftools.profiles.ValueType.unit",
            "perftools.profiles.Label.key",
            "perftools.profiles.Label.str",
            "perftools.profiles.Label.num_unit",
            "perftools.profiles.Mapping.filename",
            "perftools.profiles.Mapping.build_id",
            "perftools.profiles.Function.name",
            "perftools.profiles.Function.system_name",
            "perftools.profiles.Function.filename",
        ],
    ),
    Table::by_id("perftools.profiles.Profile.location", &["perftools.profiles.Sample.location_id"]),
    Table::by_id("perftools.profiles.Profile.function", &["perftools.profiles.Line.function_id"]),
    // Readers take the first mapping for the main binary.
    Table::by_id("perftools.profiles.Profile.mapping", &["perftools.profiles.Location.mapping_id"])
        .keeping_first(),
];

// In `Profile`.
const SAMPLE_TYPE: u32 = 1;
const SAMPLE: u32 = 2;
const LOCATION: u32 = 4;
const STRING_TABLE: u32 = 6;
// In `Sample`.
const VALUE: u32 = 2;
const LABEL: u32 = 3;
// In `Label`.
const KEY: u32 = 1;
const STR: u32 = 2;

const LABELS: StringTable = StringTable {
    strings: &[STRING_TABLE],
    references: &[
        Reference { path: &[SAMPLE, LABEL], slot: KEY_SLOT, lookup: Lookup::Index(KEY) },
        Reference { path: &[SAMPLE, LABEL], slot: VALUE_SLOT, lookup: Lookup::Index(STR) },
    ],
};

/// A profile's string table begins with an empty string. If the table lies past the bytes that
/// detection reads, the evidence is many locations, or many samples with one value per sample type.
fn evidence(profile: PartialPayload) -> Evidence {
    const MIN_STRINGS: usize = 3;
    const MIN_SAMPLES_AND_LOCATIONS: usize = 50;
    let types = profile.all(SAMPLE_TYPE).count();
    let has_types = types > 0 && profile.all(SAMPLE_TYPE).all(is_two_integers);
    if let Some(first) = profile.all(STRING_TABLE).next() {
        let has_content = has_types || profile.all(STRING_TABLE).count() >= MIN_STRINGS;
        return Evidence::strong_if(first.0.is_empty() && has_content);
    }
    if !has_types {
        return Evidence::None;
    }
    let samples = profile.all(SAMPLE).take_while(|&sample| values_in(sample) == types).count();
    let locations = profile.all(LOCATION).filter(is_location).count();
    Evidence::strong_if(samples + locations >= MIN_SAMPLES_AND_LOCATIONS).or_weak_if(samples > 0)
}

/// Whether `message` has an integer in field 1, perhaps one in field 2, and nothing else. That is
/// true of a `ValueType`, and of a `Line` without a column.
fn is_two_integers(message: PartialPayload) -> bool {
    message.has(1, VARINT)
        && message.fields().all(|(tag, _)| tag.number() <= 2 && tag.wire_type() == VARINT)
}

fn is_location(message: &PartialPayload) -> bool {
    const ID: u32 = 1;
    const ADDRESS: u32 = 3;
    const LINE: u32 = 4;
    message.has(ID, VARINT)
        && (message.has(ADDRESS, VARINT) || message.any(&[LINE], is_two_integers))
}

fn values_in(sample: PartialPayload) -> usize {
    let values = sample.fields().filter(|(tag, _)| tag.number() == VALUE);
    values.map(|(_, run)| wire::varints(run.0).count()).sum()
}
