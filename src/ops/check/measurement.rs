//! What a budget measures in one file.
//!
//! This is the rule of every gate: a measurement is either whole or says what it lacks, and a
//! verdict takes only a whole one. So an [`Amount`] can be had only through a [`Measurement`], and
//! every reason for a number to be too low is a [`Gap`], which ends the check with an error.

use super::Budget;
use crate::base::error::{Error, ErrorKind};
use crate::base::path::{COMPRESSED, EXTERNAL};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::quote;
use crate::count::dialect::Dialect;
use crate::count::plan::FILE_KEY;
use crate::input::FileFacts;
use crate::input::facts::{ending_of, is_sidecar};
use crate::profile::{Profile, ProfileSource, ROOT, Units, doubtful_percent, is_second};

pub type Measurement = Result<Amount, Gap>;

/// All that one budget covers in some files.
#[derive(Debug, Clone, Copy, Default)]
pub struct Amount {
    pub bytes: u64,
    pub largest_payload: u64,
    /// What a share is a part of.
    pub total: u64,
    /// The count of the budget's `per` pattern.
    pub units: Units,
}

impl Amount {
    /// The amount of something of which only the size as stored is known.
    pub fn stored(bytes: u64) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn add(&mut self, more: Self) {
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.largest_payload = self.largest_payload.max(more.largest_payload);
        self.total = self.total.saturating_add(more.total);
        self.units.add(more.units);
    }
}

/// Why some of what a budget covers has not been measured.
#[derive(Debug, Clone, PartialEq)]
pub enum Gap {
    LfsPointer,
    /// The data file of this name was not found whole.
    MissingData(String),
    NamedAsProtobuf,
    WasProtobuf,
    NoProtobuf,
    OpaqueMessages,
    /// This percentage of the bytes is unknown to the type.
    MostlyUnknown(u64),
    /// The pattern could match in a split that was full.
    HiddenValues(String),
    CostOfExternalData,
    /// The file is one of several that a stored result does not tell apart.
    SummedWithOthers,
    /// The `per` pattern has no match.
    NoUnits(String),
    NoTime,
}

impl Gap {
    /// The error that ends a check, for the file or the files called `name`.
    pub fn error(&self, name: &str) -> Error {
        let cause: Remark = match self {
            Self::LfsPointer => "it is a Git LFS pointer; fetch the file itself with `git lfs pull`".into(),
            Self::MissingData(data) => format!(
                "its external data file {} is missing, too short or outside its folder; supply it, or \
                 set external = false",
                quote(data)
            )
            .into(),
            Self::NamedAsProtobuf => "it is named as protobuf, but does not read as that".into(),
            Self::WasProtobuf => "it was protobuf in the baseline, but does not read as that now".into(),
            Self::NoProtobuf => "no file of the budget reads as protobuf".into(),
            Self::OpaqueMessages => {
                format!("some of its messages stay {COMPRESSED}, since they cannot be inflated").into()
            }
            Self::MostlyUnknown(percent) => {
                format!("{percent}% of it is unknown to its type, so the type or the schema is wrong").into()
            }
            Self::HiddenValues(pattern) => format!(
                "{pattern} may match what a split with too many values hides in [\"(other)\"]; split by \
                 a key with fewer values, or put the budgets that name a value in a file of their own"
            )
            .into(),
            Self::CostOfExternalData => {
                "its external data has no compressed size; budget it without `compressed`, or set \
                 external = false"
                    .into()
            }
            Self::SummedWithOthers => remark![
                "it sums several files, so it cannot stand for some of them; save it with ",
                Setting::SplitBy.with(FILE_KEY),
                ", or give the budget `sum = true` over them all",
            ],
            Self::NoTime => "per = \"second\" needs the time that a trace covers, and it does not give that".into(),
            Self::NoUnits(pattern) => format!("per = {} matches nothing in it", quote(pattern)).into(),
        };
        Error::new(ErrorKind::Input, remark![format!("{name} cannot be measured: "), cause])
    }
}

/// What the facts of a file alone show to be lacking for `budget`.
pub fn require_present(budget: &Budget, file: &FileFacts) -> Result<(), Gap> {
    if file.is_lfs_pointer {
        return Err(Gap::LfsPointer);
    }
    if let Some(missing) = file.data_files.iter().find(|data| data.is_missing) {
        return Err(Gap::MissingData(missing.name.clone()));
    }
    let claims = |name: &str| {
        matches!(ending_of(name).as_deref(), Some("pb" | "binpb")) && !is_sidecar(name)
    };
    if budget.needs_messages()
        && file.messages == 0
        && file.input_bytes > 0
        && file.names.all().any(claims)
    {
        return Err(Gap::NamedAsProtobuf);
    }
    Ok(())
}

/// A path may lie in the `unknown` bytes of a file, if its type leaves most of them so. A trace is
/// exempt, since its extensions may well be most of it.
pub fn require_mostly_known(root: Option<&str>, unknown: u64, total: u64) -> Result<(), Gap> {
    let is_extensible =
        root.and_then(Dialect::of_root).is_some_and(|dialect| dialect.embedded_schema.is_some());
    match doubtful_percent(unknown, total) {
        Some(percent) if !is_extensible => Err(Gap::MostlyUnknown(percent)),
        _ => Ok(()),
    }
}

/// The same, if `budget` has a path at all.
pub fn require_known(
    budget: &Budget,
    root: Option<&str>,
    unknown: u64,
    total: u64,
) -> Result<(), Gap> {
    budget.path.as_ref().map_or(Ok(()), |_| require_mostly_known(root, unknown, total))
}

/// Whether any message of `profile` is counted as compressed bytes, and not by its fields.
pub fn has_opaque_messages(profile: &Profile) -> bool {
    let mut dialects = crate::count::dialect::ALL.into_iter();
    profile.rows.iter().any(|row| row.is_extra(COMPRESSED))
        || dialects.any(|dialect| profile.opaque_wrappers(dialect).next().is_some())
}

/// The size of a file as stored, with all of its data files.
pub fn stored_bytes(file: &FileFacts) -> u64 {
    file.data_files.iter().fold(file.own_bytes(), |sum, data| sum.saturating_add(data.input_bytes))
}

/// What `budget` measures in `profile`, which is that of one file or of several together.
pub fn measure(budget: &Budget, profile: &Profile) -> Measurement {
    if budget.needs_messages() && has_opaque_messages(profile) {
        return Err(Gap::OpaqueMessages);
    }
    profile.files.iter().try_for_each(|file| require_present(budget, file))?;
    let rows = &profile.rows;
    require_known(budget, profile.root_type(), profile.unknown_bytes(), profile.total_bytes())?;
    let is_merged = profile.source != ProfileSource::Messages && profile.files.len() > 1;
    if let Some(pattern) =
        budget.patterns().find(|pattern| profile.may_hide_matches(pattern, is_merged))
    {
        return Err(Gap::HiddenValues(pattern.to_string()));
    }
    let path = budget.path.as_ref().map(|path| &path.value);
    let relations = rows.relations(path);
    let external = Vec::from_iter(rows.ids().filter(|&row| rows[row].is_extra(EXTERNAL)));
    let has_share = budget.has_share();
    if budget.is_compressed && external.iter().any(|&row| has_share || relations[row].is_covered())
    {
        return Err(Gap::CostOfExternalData);
    }
    let sizes = path.map_or(rows[ROOT].sizes(), |path| rows.sum(&rows.matches(path)));
    let bytes = match &profile.files[..] {
        _ if !budget.is_of_stored_bytes() => sizes.measured(budget.is_compressed),
        files if files.iter().any(|file| !file.data_files.is_empty()) => {
            files.iter().map(stored_bytes).sum()
        }
        // A result that is too old to list data files has only the stated lengths of their data.
        _ => profile.input_bytes().saturating_add(rows.sum(&external).bytes),
    };
    let units = budget.per.as_ref().map_or(Units::default(), |per| profile.units(&per.value));
    let is_trace = profile
        .files
        .iter()
        .filter_map(|file| Dialect::of_root(file.root.as_deref()?))
        .any(Dialect::has_time);
    if is_trace
        && units.count == 0
        && bytes > 0
        && budget.per.as_ref().is_some_and(|per| is_second(&per.value))
    {
        return Err(Gap::NoTime);
    }
    Ok(Amount {
        bytes,
        largest_payload: sizes.largest_payload,
        total: rows[ROOT].sizes().measured(budget.is_compressed),
        units,
    })
}
