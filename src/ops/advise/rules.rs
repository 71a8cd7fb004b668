//! The rules that suit any schema. Each but `compress` turns what was summed for a field into advice.

use std::cmp::Reverse;

use ahash::AHashMap;

use super::advice::{Advice, AdviceRule, full_name};
use super::compressibility::{Compressibility, protocol_codec};
use super::sums::{FieldSums, LAST_SHORT_NUMBER, OneValue, Variety};
use crate::base::text::with_commas;
use crate::count::cost::{CompressedSize, Cost};
use crate::count::dialect;
use crate::profile::{Content, Profile};
use crate::schema::{Kind, Scalar, builtin, scalar_name, short_name};

/// The advice of every rule that is about fields. `profile` is that of the same walk.
pub fn for_fields(fields: &[FieldSums], profile: &Profile) -> Vec<Advice> {
    let mut messages_by_type = AHashMap::<&str, u64>::new();
    for row in profile.rows.iter() {
        let is_message = row.content != Content::Values;
        if is_message {
            *messages_by_type.entry(&row.type_name).or_default() += row.count;
        }
    }
    let mut advice = renumber(fields);
    for sums in fields {
        advice.extend(padded_length(sums));
        let messages = messages_by_type.get(&*sums.field.owner).copied().unwrap_or(0);
        advice.extend(constant(sums, messages));
        if can_be_redefined(sums) {
            advice.extend(pack(sums));
            advice.extend(zigzag(sums));
            advice.extend(fixed(sums));
            advice.extend(duplicates(sums));
        }
    }
    advice
}

/// Users cannot edit a well-known type, but they can edit their extensions of it.
fn can_be_redefined(sums: &FieldSums) -> bool {
    sums.field.is_extension || !builtin::is_well_known(&sums.field.owner)
}

/// The advice for one field, or `None` unless `saving` is positive. It is exact and breaks old
/// readers, unless the caller overrides that. The summary has `edit` up to its first comma, so put
/// the action first.
fn field_advice(sums: &FieldSums, rule: AdviceRule, saving: i64, edit: String) -> Option<Advice> {
    if saving <= 0 {
        return None;
    }
    let field = &sums.field;
    let location = field.line.map(|line| format!("{}:{line}", field.file));
    let action = edit.split(", ").next().unwrap_or_default();
    let mut summary = format!("{}.{}: {action}", short_name(&field.owner), field.name);
    if let Some(location) = &location {
        summary += &format!(" ({location})");
    }
    Some(Advice {
        summary,
        is_exact: true,
        breaks_readers: true,
        edits_builtin: !field.is_extension && builtin::Builtin::defining(&field.owner).is_some(),
        location,
        ..Advice::new(rule, full_name(field), edit, saving as u64)
    })
}

fn change_type(from: Scalar, to: Scalar) -> String {
    format!("change {} to {}", scalar_name(from), scalar_name(to))
}

fn pack(sums: &FieldSums) -> Option<Advice> {
    let option = if sums.field.has_edition {
        "set [features.repeated_field_encoding = PACKED]"
    } else {
        "add [packed = true]"
    };
    let mut edit =
        format!("{option}, or make the writer pack it if the schema already asks for that");
    let mut caveats = dialect::ALL.iter().filter_map(|dialect| dialect.packing_caveat);
    let caveat = caveats.find(|(package, _)| sums.field.owner.starts_with(package));
    if let Some((_, words)) = caveat {
        edit += &format!("; {words}");
    }
    let advice = field_advice(sums, AdviceRule::Pack, sums.savings.by_packing, edit)?;
    Some(Advice { breaks_readers: caveat.is_some(), ..advice })
}

fn zigzag(sums: &FieldSums) -> Option<Advice> {
    let Kind::Scalar(from) = sums.field.kind else { return None };
    let to = match from {
        Scalar::Int32 => Scalar::Sint32,
        Scalar::Int64 => Scalar::Sint64,
        _ => return None,
    };
    field_advice(sums, AdviceRule::Zigzag, sums.savings.by_zigzag, change_type(from, to))
}

fn fixed(sums: &FieldSums) -> Option<Advice> {
    let Kind::Scalar(from) = sums.field.kind else { return None };
    let to = match from {
        Scalar::Uint32 => Scalar::Fixed32,
        Scalar::Uint64 => Scalar::Fixed64,
        Scalar::Int32 | Scalar::Sint32 => Scalar::Sfixed32,
        Scalar::Int64 | Scalar::Sint64 => Scalar::Sfixed64,
        _ => return None,
    };
    field_advice(sums, AdviceRule::Fixed, sums.savings.by_fixed_width, change_type(from, to))
}

/// The numbers 1 to 15 have tags of one byte. This gives a message's unused ones to the fields that
/// gain most by that.
fn renumber(fields: &[FieldSums]) -> Vec<Advice> {
    let mut movable = Vec::from_iter(fields.iter().filter(|sums| {
        can_be_redefined(sums) && sums.field.number > LAST_SHORT_NUMBER && !sums.field.is_extension
    }));
    movable.sort_by_key(|sums| {
        (&sums.field.owner, Reverse(sums.savings.by_short_tag), sums.field.number)
    });
    let mut advice = Vec::new();
    for of_message in movable.chunk_by(|one, next| one.field.owner == next.field.owner) {
        // Each field has the same list, which is that of its message.
        let free_numbers = &of_message[0].free_numbers;
        for (sums, free) in of_message.iter().zip(free_numbers) {
            let old = sums.field.number;
            let edit = format!("move from {old} to {free}, and reserve {old}");
            let saving = sums.savings.by_short_tag;
            advice.extend(field_advice(sums, AdviceRule::Renumber, saving, edit));
        }
    }
    advice
}

fn padded_length(sums: &FieldSums) -> Option<Advice> {
    let edit =
        "write short lengths, by mending the writer or by encoding the file again".to_owned();
    let advice =
        field_advice(sums, AdviceRule::PaddedLength, sums.savings.by_unpadded_lengths, edit)?;
    Some(Advice { breaks_readers: false, edits_builtin: false, ..advice })
}

/// The saving assumes that an index costs as much as the length that it replaces.
fn duplicates(sums: &FieldSums) -> Option<Advice> {
    let target = if sums.is_map_entry { "the map" } else { "this field" };
    let edit = format!("keep each value once, in a table, and put its index in {target}");
    let advice = field_advice(sums, AdviceRule::Duplicates, sums.repeated_bytes as i64, edit)?;
    Some(Advice { is_exact: false, ..advice })
}

/// Advice to drop a field that always has one value. The field must be in each of the `messages` of
/// its type, once. Otherwise its absence or its count says something, as in proto3, where a `bool`
/// is written only if it is true.
fn constant(sums: &FieldSums, messages: u64) -> Option<Advice> {
    /// Fewer occurrences could be equal by chance.
    const LEAST_COUNT: u64 = 100;
    let Variety::Constant(OneValue { count, bytes, .. }) = sums.savings.variety else {
        return None;
    };
    if count < LEAST_COUNT || count != messages || sums.field.repeated {
        return None;
    }
    let edit = format!(
        "stop writing it, and let readers assume the one value that all {} occurrences have",
        with_commas(count),
    );
    field_advice(sums, AdviceRule::Constant, bytes as i64, edit)
}

/// Advice to compress the whole input, if that is stored plain. It names the codec that the input's
/// protocol provides, or else the best. `transport` is that protocol, if the framing shows it.
pub fn compress(
    profile: &Profile,
    measured: &Compressibility,
    transport: Option<&str>,
) -> Option<Advice> {
    let root_type = profile.root_type()?.to_owned();
    // Each such protocol, gRPC or Kafka, has gzip built in.
    let provided = if transport.is_some() { Some(Cost::GZIP) } else { protocol_codec(profile) };
    let saving = |size: &CompressedSize| profile.total_bytes().saturating_sub(size.bytes);
    let mut sizes = Vec::from_iter(measured.sizes.iter().filter(|size| saving(size) > 0));
    let mut clauses = Vec::new();
    for size in &sizes {
        let about = if measured.is_exact { "" } else { "about " };
        clauses.push(format!("{} saves {about}{} bytes", size.basis, with_commas(saving(size))));
    }
    if let Some(codec) = provided {
        sizes.retain(|size| size.basis.cost == codec);
    }
    let best = sizes.into_iter().min_by_key(|size| size.bytes)?;
    let summary = match provided {
        Some(codec) => {
            format!("send it with {codec}, which {} provides", transport.unwrap_or("its protocol"))
        }
        None => format!("store or send it with {}", best.basis.cost),
    };
    let edit = format!("{summary}: {}", clauses.join(", and "));
    Some(Advice {
        summary,
        is_exact: measured.is_exact,
        breaks_readers: provided.is_none(),
        ..Advice::new(AdviceRule::Compress, root_type, edit, saving(best))
    })
}
