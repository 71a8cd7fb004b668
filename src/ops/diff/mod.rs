//! What grew and what shrank.
//!
//! `sides` reads the old and the new side in the same way. A [`Comparison`] checks that they are
//! comparable, and `changes` joins their rows into one tree.

mod by_value;
mod changes;
mod pair;
mod sides;
mod size_change;

use std::collections::BTreeMap;
use std::fmt;

use ahash::{AHashMap, AHashSet};

pub use self::changes::{
    Change, Changes, ChangesBuilder, JoinOptions, MILLIONTHS_PER_BYTE, Measure,
};
pub use self::pair::{Side, Sides};
pub(super) use self::sides::require_all_rows;
pub use self::size_change::SizeChange;
use crate::base::error::{Error, Result};
use crate::base::path::{FRAMING, Label};
use crate::base::pattern::Pattern;
use crate::base::remark::{Remark, Remarks, remark};
use crate::base::setting::Setting;
use crate::count::cost::CostBasis;
use crate::input::recording::HAS_NO_TIME;
use crate::profile::{PackedProfile, Profile, ROOT, RowId, Units, is_second, ranking};
use crate::store::{MeasurementMethod, type_or_raw};

/// What grew and what shrank between two profiles.
pub struct Comparison {
    pub(crate) profiles: Sides<PackedProfile>,
    /// What the user calls the sides.
    pub(crate) names: Sides<String>,
    pub(crate) changes: Changes,
    /// The compression that both sides measured, if it is the same. It then ranks the changes.
    pub(crate) cost: Option<CostBasis>,
    /// The pattern whose counts the sides are divided by.
    pub(crate) per: Option<Pattern>,
    /// The changed, added and removed files, largest change first, if a side has several files.
    pub(crate) files: Option<Vec<SizeChange>>,
    pub(crate) remarks: Remarks,
}

/// One path on both sides of a [`Comparison`]. A side that lacks the path has zeros.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathChange {
    /// The path, as in [`PathSizes`](crate::PathSizes). It is empty for the total.
    pub path: String,
    /// Occurrences in the old profile.
    pub old_count: u64,
    /// Occurrences in the new profile.
    pub new_count: u64,
    /// Headers and payloads in the old profile.
    pub old_bytes: u64,
    /// Headers and payloads in the new profile.
    pub new_bytes: u64,
    /// The `old_bytes` that lie in no path beneath it.
    pub old_own_bytes: u64,
    /// The `new_bytes` that lie in no path beneath it.
    pub new_own_bytes: u64,
    /// The old share of the compressed size, if both profiles measured the same cost alike.
    pub old_compressed_bytes: Option<u64>,
    /// The new share of it.
    pub new_compressed_bytes: Option<u64>,
    /// Whether the side that lacks the path may hold it in `["(other)"]`, since a split was full.
    pub may_be_in_other: bool,
}

impl Comparison {
    /// Compares two profiles. They must have the same options and, unless one has several, the
    /// same root type.
    pub fn new(old: &Profile, new: &Profile) -> Result<Self> {
        let names = Sides { old: "the old profile".into(), new: "the new profile".into() };
        let profiles = Sides { old, new }.map(|side| PackedProfile::new(side.clone()));
        Self::between(profiles, names, None, Side::Old)
    }

    /// Compares two sides. `first` is the side that was read first, which errors name. If that side
    /// is stored and knows a field only by number, the field is labelled by number on both sides.
    fn between(
        profiles: Sides<PackedProfile>,
        names: Sides<String>,
        per: Option<&Pattern>,
        first: Side,
    ) -> Result<Self> {
        let second = first.other();
        let outlines = profiles.as_ref().map(|side| &side.outline);
        let mut builder = ChangesBuilder::default();
        let mut remarks = Remarks::default();
        // Only one side is unpacked at a time, to save memory.
        let mut add_side = |side: Side| {
            let profile = profiles[side].unpacked();
            let joining = JoinOptions {
                adds_type_row: has_type_rows(outlines[side.other()]) && !has_type_rows(&profile),
                follows_numbers: side == second && outlines[first].is_stored,
            };
            builder.add_profile(side, &profile, joining);
            add_remarks(&mut remarks, &profile, &names[side]);
            SideFacts::of(&profile, per)
        };
        let facts = Sides::starting_with(first, add_side(first), add_side(second));
        require_comparable(outlines, facts.as_ref(), first)
            .map_err(|error| error.within(&names[first]))?;
        let cost = common_cost(outlines, facts.as_ref());
        let mut units = None;
        if let Some(pattern) = per {
            units = Some(require_units(facts.map(|side| side.units), pattern, &profiles)?);
        }
        Ok(Self {
            changes: builder.finish(Measure { is_compressed: cost.is_some(), units }),
            files: changed_files(outlines),
            profiles,
            names,
            cost,
            per: per.cloned(),
            remarks,
        })
    }

    /// The sizes of the whole inputs. Its counts are those of root messages.
    pub fn total(&self) -> PathChange {
        self.change(ROOT)
    }

    /// Every path that changed, largest change first: in compressed bytes, if both sides have them.
    pub fn changes(&self) -> impl Iterator<Item = PathChange> {
        self.changes.ranked(None).into_iter().map(|row| self.change(row))
    }

    /// The keys that the sides could be split by, as [`Profile::keys`] gives them.
    pub fn keys(&self) -> Vec<(String, String)> {
        self.outlines().new.keys()
    }

    /// The sides without their rows.
    pub(crate) fn outlines(&self) -> Sides<&Profile> {
        self.profiles.as_ref().map(|side| &side.outline)
    }

    pub(crate) fn change(&self, row: RowId) -> PathChange {
        let Change { sizes: Sides { old, new }, may_be_in_other, .. } = self.changes.rows[row].data;
        let beneath = self.changes.sum(&Vec::from_iter(self.changes.rows.children(row))).sizes;
        PathChange {
            path: self.changes.rows.path_of(row),
            old_count: old.count,
            new_count: new.count,
            old_bytes: old.bytes,
            new_bytes: new.bytes,
            old_own_bytes: old.bytes.saturating_sub(beneath.old.bytes),
            new_own_bytes: new.bytes.saturating_sub(beneath.new.bytes),
            old_compressed_bytes: self.cost.map(|_| old.compressed_bytes),
            new_compressed_bytes: self.cost.map(|_| new.compressed_bytes),
            may_be_in_other,
        }
    }

    /// The root type, if both sides have the same one. A blank side takes the type of the other.
    pub(crate) fn root_type(&self) -> Option<&str> {
        let Sides { old, new } = self.outlines();
        if is_blank(new) {
            return old.root_type();
        }
        if is_blank(old) || old.root_type == new.root_type { new.root_type() } else { None }
    }

    /// Whether some files have another type than others.
    pub(crate) fn is_mixed(&self) -> bool {
        let Sides { old, new } = self.outlines();
        let mut files = old.files.iter().chain(new.files.iter());
        self.root_type().is_none() && files.any(|file| file.root.is_some())
    }

    /// The size of each side's archives as stored, if either side has any.
    pub(crate) fn archive_bytes(&self) -> Option<Sides<Option<u64>>> {
        let bytes = self.outlines().map(|side| {
            side.archives.iter().map(|archive| archive.input_bytes).reduce(u64::saturating_add)
        });
        if bytes.old.is_some() || bytes.new.is_some() { Some(bytes) } else { None }
    }

    /// The change of each `Type.field` over all its paths. If the sides are split by file, the
    /// fields lie beneath their files.
    pub(crate) fn by_field(&self, focus: Option<&Pattern>) -> Changes {
        let profiles = self.profiles.as_ref().map(PackedProfile::unpacked);
        let named = profiles.as_ref().map(|profile| {
            let fields = ranking::fields(profile, focus, true).into_iter();
            Vec::from_iter(fields.map(|field| (ranking::field_name(profile, field.row), field)))
        });
        // A name is qualified with its package only if it occurs in several packages.
        let mut packages = AHashMap::<&str, AHashSet<&str>>::new();
        for (name, field) in named.old.iter().chain(&named.new) {
            packages.entry(name).or_default().insert(field.package());
        }
        let mut builder = ChangesBuilder::default();
        for side in [Side::Old, Side::New] {
            let rows = &profiles[side].rows;
            builder.add_total(side, rows[ROOT].sizes());
            // Maps a file's row in the profile to its row in the result. `ROOT` means no file.
            let mut file_rows = AHashMap::from([(ROOT, ROOT)]);
            for (name, field) in &named[side] {
                let file = &rows[field.file];
                let add_file = || builder.add(side, ROOT, file.label.clone(), file.sizes());
                let parent = *file_rows.entry(field.file).or_insert_with(add_file);
                let package = if packages[name.as_str()].len() > 1 { field.package() } else { "" };
                let label = Label::Field(format!("{package}{name}").into());
                builder.add(side, parent, label, field.sizes);
            }
        }
        let mut changes = builder.finish(self.changes.measure);
        // The name of a field includes the value of its split. If any split was full, a name that
        // one side lacks may lie in its `(other)`.
        if self.changes.rows.iter().any(|row| row.may_be_in_other) {
            for row in changes.rows.iter_mut() {
                row.may_be_in_other = row.sizes.old.is_present() != row.sizes.new.is_present();
            }
        }
        changes
    }
}

impl fmt::Debug for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Comparison").field("total", &self.total()).finish_non_exhaustive()
    }
}

/// Adds the remarks of one side, which the user calls `name`. If they are quoted from an earlier
/// run, it only adds a warning about any damage, which does not count as damage in this run.
fn add_remarks(remarks: &mut Remarks, side: &Profile, name: &str) {
    if !side.has_past_remarks {
        remarks.absorb(&side.remarks);
    } else if side.remarks.damage_count > 0 {
        remarks.warnings.push(earlier_damage_remark(name));
    }
}

pub(super) fn earlier_damage_remark(name: &str) -> Remark {
    format!("{name} is a report of damaged input, so its sizes may be too low").into()
}

/// Whether a side is empty and has no type, and so can be compared with anything.
fn is_blank(side: &Profile) -> bool {
    side.total_bytes() == 0 && side.root_type.is_none()
}

/// Whether the top-level rows are root types, as they are for inputs of several types.
fn has_type_rows(side: &Profile) -> bool {
    side.is_mixed() && !side.options.is_by_file()
}

/// What must be known of a side to compare it. It is taken while the rows are unpacked.
struct SideFacts {
    method: MeasurementMethod,
    is_same_for_any_cost_unit: bool,
    /// The count of the `per` pattern, if there is one.
    units: Units,
}

impl SideFacts {
    fn of(side: &Profile, per: Option<&Pattern>) -> Self {
        Self {
            method: MeasurementMethod::of(side).without_cost(),
            is_same_for_any_cost_unit: is_same_for_any_cost_unit(side),
            units: per.map(|pattern| side.units(pattern)).unwrap_or_default(),
        }
    }
}

/// An error unless the sides have the same root type and were counted by the same
/// `MeasurementMethod`. Its message speaks of the side that was read `first` as "it".
fn require_comparable(sides: Sides<&Profile>, facts: Sides<&SideFacts>, first: Side) -> Result<()> {
    let own = sides[first];
    let other = sides[first.other()];
    if is_blank(own) || (is_blank(other) && own.root_type.is_some()) {
        return Ok(());
    }
    if !has_type_rows(own) && !has_type_rows(other) && !own.options.is_by_file() {
        require_same_type(own.root_type(), other.root_type())?;
    }
    facts[first].method.require_match(&facts[first.other()].method, "the other side")
}

/// An error unless two sides were read as the same type, so that their paths are comparable.
pub(super) fn require_same_type(own: Option<&str>, other: Option<&str>) -> Result<()> {
    if own == other {
        return Ok(());
    }
    let message = remark![
        "it was read as ",
        type_or_raw(own),
        ", but the other side as ",
        type_or_raw(other)
    ];
    Err(Error::usage(message))
}

/// Whether `cost_unit` makes no difference to `profile`, since each file is one bare message.
pub(super) fn is_same_for_any_cost_unit(profile: &Profile) -> bool {
    let has_framing = profile.rows.iter().any(|row| row.is_extra(FRAMING));
    !has_framing && lists_any_file(profile) && profile.files.iter().all(|file| file.messages <= 1)
}

fn lists_any_file(profile: &Profile) -> bool {
    profile.lists_files && !profile.files.is_empty()
}

/// How both sides were compressed, or `None` if their compressed sizes are not comparable.
fn common_cost(sides: Sides<&Profile>, facts: Sides<&SideFacts>) -> Option<CostBasis> {
    if is_blank(sides.old) {
        return sides.new.cost;
    }
    if is_blank(sides.new) {
        return sides.old.cost;
    }
    let old = sides.old.cost?;
    let new = sides.new.cost?;
    if old.cost != new.cost {
        return None;
    }
    // A side that is the same for any `cost_unit` counts as having that of the other.
    if old.unit == new.unit || facts.old.is_same_for_any_cost_unit {
        return Some(new);
    }
    if facts.new.is_same_for_any_cost_unit { Some(old) } else { None }
}

/// Returns `units`, or an error if the `per` pattern counts none on either side.
fn require_units(
    units: Sides<Units>,
    pattern: &Pattern,
    profiles: &Sides<PackedProfile>,
) -> Result<Sides<Units>> {
    let (empty_side, profile) = match units.map(|units| units.count) {
        Sides { old: 0, .. } => ("OLD", &profiles.old),
        Sides { new: 0, .. } => ("NEW", &profiles.new),
        _ => return Ok(units),
    };
    let finding: Remark = if is_second(pattern) {
        format!(" needs the time that a trace covers, and {empty_side} {HAS_NO_TIME}").into()
    } else {
        let hint = profile.unpacked().hint_for_no_match(pattern);
        remark![format!(" matches nothing in {empty_side}"), hint]
    };
    Err(Error::usage(remark![Setting::Per.with(pattern), finding]))
}

/// The files whose sizes changed, if both sides list their files and one side has several.
fn changed_files(sides: Sides<&Profile>) -> Option<Vec<SizeChange>> {
    let are_listed = lists_any_file(sides.old) && lists_any_file(sides.new);
    let has_several = sides.old.files.len() > 1 || sides.new.files.len() > 1;
    if !are_listed || !has_several {
        return None;
    }
    let mut by_name = BTreeMap::<_, Sides<Option<u64>>>::new();
    for side in [Side::Old, Side::New] {
        for file in sides[side].files.iter() {
            let bytes = by_name.entry(file.names.name.clone()).or_default()[side].get_or_insert(0);
            *bytes = bytes.saturating_add(file.total_bytes);
        }
    }
    Some(SizeChange::ranked(by_name))
}
