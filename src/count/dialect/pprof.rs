//! Profiles in pprof's format.

use super::string_table::{Lookup, Reference, StringTable};
use super::table::{Addressing, Table, Tables};
use super::{
    Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload, Slot, Tracking,
};
use crate::base::setting::Setting::Largest;
use crate::base::wire::{self, VARINT};

const PROFILE: &str = "perftools.profiles.Profile";
const LABEL_KEY: &str = "perftools.profiles.Label.key";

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
        Hint {
            type_name: "perftools.profiles.Sample",
            subject: "Samples",
            lead: "See the longest",
            setting: Largest,
            value: "**.sample",
            key_fields: &[],
            lists_messages: false,
        },
        Hint {
            type_name: "perftools.profiles.Function",
            subject: "Functions",
            lead: "See the longest names",
            setting: Largest,
            value: "**.string_table",
            key_fields: &[],
            lists_messages: false,
        },
    ],
    tracking: Some(Tracking::plain(
        &[PROFILE],
        &[(LABEL_KEY, Slot(0)), ("perftools.profiles.Label.str", Slot(1))],
        |wanted, _| LABELS.tracker(wanted),
    )),
    needed: &[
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
    Table {
        field: "perftools.profiles.Profile.location",
        addressing: Addressing::Id { number: 1, keeps_first: false },
        holds_strings: false,
        references: &["perftools.profiles.Sample.location_id"],
    },
    Table {
        field: "perftools.profiles.Profile.function",
        addressing: Addressing::Id { number: 1, keeps_first: false },
        holds_strings: false,
        references: &["perftools.profiles.Line.function_id"],
    },
    // Readers take the first mapping for the main binary.
    Table {
        field: "perftools.profiles.Profile.mapping",
        addressing: Addressing::Id { number: 1, keeps_first: true },
        holds_strings: false,
        references: &["perftools.profiles.Location.mapping_id"],
    },
];

// In `Profile`.
const SAMPLE_TYPE: u32 = 1;
const SAMPLE: u32 = 2;
const LOCATION: u32 = 4;
const STRING_TABLE: u32 = 6;
// In `Sample`.
const LABEL: u32 = 3;

const LABELS: StringTable = StringTable {
    strings: &[STRING_TABLE],
    references: &[
        Reference { path: &[SAMPLE, LABEL], slot: Slot(0), lookup: Lookup::Index(1) },
        Reference { path: &[SAMPLE, LABEL], slot: Slot(1), lookup: Lookup::Index(2) },
    ],
};

/// The table of strings begins with an empty one. It may lie past the sample, and then what
/// shows is that each sample has a value for each type.
fn evidence(profile: PartialPayload) -> Evidence {
    let is_two_indexes = |message: PartialPayload| {
        message.has(1, VARINT)
            && message.fields().all(|(tag, _)| tag.number() <= 2 && tag.wire_type() == VARINT)
    };
    let types = profile.all(SAMPLE_TYPE).count();
    let has_types = types > 0 && profile.all(SAMPLE_TYPE).all(is_two_indexes);
    match profile.all(STRING_TABLE).next() {
        Some(first) if !first.0.is_empty() => Evidence::None,
        Some(_) => Evidence::strong_if(has_types || profile.all(STRING_TABLE).count() >= 3),
        None => {
            let matching =
                profile.all(SAMPLE).take_while(|&sample| values_in(sample) == types).count();
            let is_location = |message: PartialPayload| {
                message.has(1, VARINT)
                    && (message.has(3, VARINT) || message.any(&[4], is_two_indexes))
            };
            let locations = profile.all(LOCATION).filter(|&location| is_location(location)).count();
            Evidence::graded(has_types && matching + locations >= 50, has_types && matching > 0)
        }
    }
}

fn values_in(sample: PartialPayload) -> usize {
    let values = sample.fields().filter(|(tag, _)| tag.number() == 2);
    let count = |(tag, run): (wire::Tag, PartialPayload)| match tag.wire_type() {
        VARINT => 1,
        _ => run.0.iter().filter(|&&byte| byte < 0x80).count(),
    };
    values.map(count).sum()
}
