//! The rules. Each turns the evidence into advice.

use std::cmp::Reverse;

use super::compressibility::Compressibility;
use super::sums::{FieldSums, LAST_SHORT_NUMBER, Variety, fixed_width};
use super::{Advice, full_name};
use crate::base::text::grouped;
use crate::count::cost::CompressedSize;
use crate::count::dialect;
use crate::profile::Profile;
use crate::schema::{Kind, Scalar, builtin, scalar_name};

type AdviceRule = fn(&[FieldSums]) -> Vec<Advice>;

pub const ALL: [AdviceRule; 7] =
    [pack, zigzag, fixed, renumber, padded_length, duplicates, constant];
pub const DUPLICATES: &str = "duplicates";
pub const COMPRESS: &str = "compress";
/// Fewer occurrences could be equal by chance.
const LEAST_CONSTANT: u64 = 100;

impl FieldSums {
    /// Advice that is exact and breaks old readers, if `saving` is positive.
    fn advice(&self, rule: &'static str, saving: i64, edit: String) -> Option<Advice> {
        let field = &self.field;
        Some(Advice {
            rule,
            field: full_name(field),
            saves_bytes: u64::try_from(saving).ok().filter(|&bytes| bytes > 0)?,
            is_exact: true,
            edit,
            breaks_readers: true,
            edits_builtin: !field.is_extension && builtin::Builtin::home_of(&field.owner).is_some(),
            location: field.line.map(|line| format!("{}:{line}", field.file)),
            ..Advice::default()
        })
    }

    fn scalar(&self) -> Option<Scalar> {
        if let Kind::Scalar(scalar) = self.field.kind { Some(scalar) } else { None }
    }
}

/// The fields that a user can redefine.
fn editable(fields: &[FieldSums]) -> impl Iterator<Item = &FieldSums> {
    fields
        .iter()
        .filter(|sums| sums.field.is_extension || !builtin::is_well_known(&sums.field.owner))
}

fn change_type(from: Scalar, to: Scalar) -> String {
    format!("change the type from {} to {}", scalar_name(from), scalar_name(to))
}

fn pack(fields: &[FieldSums]) -> Vec<Advice> {
    let advise = |sums: &FieldSums| {
        let change = match sums.field.has_edition {
            true => "set [features.repeated_field_encoding = PACKED]",
            false => "add [packed = true]",
        };
        let mut caveats = dialect::ALL.iter().flat_map(|dialect| dialect.rejects_packing);
        let caveat = caveats.find(|(package, _)| sums.field.owner.starts_with(package));
        let edit = format!(
            "{change}, or make the writer pack it if the schema already asks for that{}",
            caveat.map(|(_, words)| format!("; {words}")).unwrap_or_default(),
        );
        let advice = sums.advice("pack", sums.savings.by_packing, edit)?;
        Some(Advice { breaks_readers: caveat.is_some(), ..advice })
    };
    editable(fields).filter_map(advise).collect()
}

fn zigzag(fields: &[FieldSums]) -> Vec<Advice> {
    let advise = |sums: &FieldSums| {
        let to = match sums.scalar()? {
            Scalar::Int32 => Scalar::Sint32,
            Scalar::Int64 => Scalar::Sint64,
            _ => return None,
        };
        sums.advice("zigzag", sums.savings.by_zigzag, change_type(sums.scalar()?, to))
    };
    editable(fields).filter_map(advise).collect()
}

fn fixed(fields: &[FieldSums]) -> Vec<Advice> {
    let advise = |sums: &FieldSums| {
        let from = sums.scalar()?;
        let to = match (from, fixed_width(from)?) {
            (Scalar::Uint32, _) => Scalar::Fixed32,
            (Scalar::Uint64, _) => Scalar::Fixed64,
            (_, 4) => Scalar::Sfixed32,
            _ => Scalar::Sfixed64,
        };
        sums.advice("fixed", sums.savings.by_fixed_width, change_type(from, to))
    };
    editable(fields).filter_map(advise).collect()
}

/// The free numbers of a message go to the fields that gain most.
fn renumber(fields: &[FieldSums]) -> Vec<Advice> {
    let can_move =
        |sums: &&FieldSums| sums.field.number > LAST_SHORT_NUMBER && !sums.field.is_extension;
    let mut movable: Vec<_> = editable(fields).filter(can_move).collect();
    movable.sort_by_key(|sums| {
        (&sums.field.owner, Reverse(sums.savings.by_short_tag), sums.field.number)
    });
    let messages = movable.chunk_by(|a, b| a.field.owner == b.field.owner);
    let moves = messages.flat_map(|fields| fields.iter().zip(&fields[0].free_numbers));
    let advise = |(sums, free): (&&FieldSums, &u32)| {
        let old = sums.field.number;
        sums.advice(
            "renumber",
            sums.savings.by_short_tag,
            format!("change the number from {old} to {free}, and reserve {old}"),
        )
    };
    moves.filter_map(advise).collect()
}

fn padded_length(fields: &[FieldSums]) -> Vec<Advice> {
    let edit = "make the writer use the shortest length prefix, or encode the file again";
    let advise = |sums: &FieldSums| {
        sums.advice("padded-length", sums.savings.by_minimal_lengths, edit.into())
    };
    fields
        .iter()
        .filter_map(advise)
        .map(|advice| Advice { breaks_readers: false, edits_builtin: false, ..advice })
        .collect()
}

fn duplicates(fields: &[FieldSums]) -> Vec<Advice> {
    let advise = |sums: &FieldSums| {
        let holder = if sums.is_map_entry { "the map" } else { "this field" };
        let edit =
            format!("keep each distinct value once in a table, and put its index in {holder}");
        sums.advice(DUPLICATES, sums.repeated_bytes as i64, edit)
    };
    editable(fields).filter_map(advise).map(|advice| Advice { is_exact: false, ..advice }).collect()
}

fn constant(fields: &[FieldSums]) -> Vec<Advice> {
    let advise = |sums: &FieldSums| {
        let Variety::Constant { count: count @ LEAST_CONSTANT.., bytes, .. } = sums.savings.variety
        else {
            return None;
        };
        let edit = format!(
            "stop writing it, and let readers assume the one value that all {} occurrences have",
            grouped(count),
        );
        let advice = sums.advice("constant", bytes as i64, edit)?;
        Some(Advice { edits_builtin: false, ..advice })
    };
    fields.iter().filter_map(advise).collect()
}

/// This rule needs no field. It applies if the input is stored as it is walked.
pub fn compress(profile: &Profile, measured: &Compressibility) -> Option<Advice> {
    let total = profile.total_bytes();
    let about = if measured.is_exact { "" } else { "about " };
    let saving = |size: &CompressedSize| total.checked_sub(size.bytes).filter(|&bytes| bytes > 0);
    let savings = measured.sizes.iter().filter_map(|size| Some((size.basis, saving(size)?)));
    let told = savings
        .clone()
        .map(|(basis, bytes)| format!("{basis} saves {about}{} bytes", grouped(bytes)));
    Some(Advice {
        rule: COMPRESS,
        field: profile.root_type()?.to_owned(),
        saves_bytes: savings.map(|(_, bytes)| bytes).max()?,
        is_exact: measured.is_exact,
        edit: format!("store or send it compressed: {}", told.collect::<Vec<_>>().join(", and ")),
        breaks_readers: true,
        ..Advice::default()
    })
}
