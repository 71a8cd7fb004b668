//! The settings that a remark can point to, and how a front end spells them.

/// Something that a user can set. Each front end has its own name for it: a flag, a keyword
/// argument or a menu.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Setting {
    /// The baseline of a check.
    Baseline,
    /// The message type that a bytes field holds.
    BytesAs,
    /// The codec that sizes are measured with.
    Cost,
    /// What is compressed as one unit: a file or a message.
    CostUnit,
    /// The most segments that a path has.
    Depth,
    /// A descriptor set that is added to the schema.
    DescriptorSet,
    /// A pattern that a trim removes.
    Drop,
    /// The encoding of an input, such as base64 or JSON.
    Encoding,
    /// A glob of files that are passed over.
    Exclude,
    /// Whether to look inside compressed packets, `Any` and unknown fields.
    Expand,
    /// Whether the external data of ONNX tensors counts.
    External,
    /// The pattern of the rows that are shown.
    Focus,
    /// The format of a result.
    Format,
    /// How messages lie in a file.
    Framing,
    /// A folder in which imports are sought.
    ImportFolder,
    /// A glob of the files that are read.
    Include,
    /// The pattern whose biggest occurrences are listed.
    Largest,
    /// Whether damaged input is accepted.
    Lenient,
    /// The pattern whose count divides each side of a diff.
    Per,
    /// A `.proto` file that is added to the schema.
    Proto,
    /// Reading without a schema.
    Raw,
    /// The root message type.
    RootType,
    /// The number of rows that are shown.
    Rows,
    /// Saving the baseline that a budget file needs.
    SaveBaseline,
    /// A key that messages are split by.
    SplitBy,
    /// Measuring what dropping fields saves.
    Trim,
    /// Where a trim writes its result.
    Write,
}

/// Each setting with its name in the library. Saved profiles hold these names, so none may change.
const NAMES: [(Setting, &str); 27] = [
    (Setting::Baseline, "baseline"),
    (Setting::BytesAs, "bytes_as"),
    (Setting::Cost, "cost"),
    (Setting::CostUnit, "cost_unit"),
    (Setting::Depth, "depth"),
    (Setting::DescriptorSet, "add_descriptor_set"),
    (Setting::Drop, "drop"),
    (Setting::Encoding, "encoding"),
    (Setting::Exclude, "exclude"),
    (Setting::Expand, "expand"),
    (Setting::External, "external"),
    (Setting::Focus, "focus"),
    (Setting::Format, "format"),
    (Setting::Framing, "framing"),
    // That is the argument of `Schema::add_proto_files` which lists the folders.
    (Setting::ImportFolder, "includes"),
    (Setting::Include, "include"),
    (Setting::Largest, "largest"),
    (Setting::Lenient, "lenient"),
    (Setting::Per, "per"),
    (Setting::Proto, "add_proto_files"),
    (Setting::Raw, "raw"),
    (Setting::RootType, "root_type"),
    (Setting::Rows, "rows"),
    (Setting::SaveBaseline, "baseline_for"),
    (Setting::SplitBy, "split_by"),
    (Setting::Trim, "trim"),
    (Setting::Write, "write"),
];

impl Setting {
    pub(crate) fn name(self) -> &'static str {
        let entry = NAMES.iter().find(|(setting, _)| *setting == self);
        entry.map_or("", |(_, name)| name)
    }

    pub(crate) fn named(wanted: &str) -> Option<Self> {
        let entry = NAMES.iter().find(|(_, name)| *name == wanted);
        entry.map(|&(setting, _)| setting)
    }
}

/// How a front end spells the settings in a [`Remark`](crate::Remark).
pub trait Wording {
    /// The text that tells a user of this front end to use `setting`, with `value` if there is one.
    fn setting(&self, setting: Setting, value: Option<&str>) -> String;

    /// What stands between two settings that are used together.
    fn separator(&self) -> &str {
        " "
    }
}

/// Spells a setting as the library's own method or field: `depth(2)`.
pub struct LibraryWording;

impl Wording for LibraryWording {
    fn setting(&self, setting: Setting, value: Option<&str>) -> String {
        format!("{}({})", setting.name(), value.unwrap_or_default())
    }
}
