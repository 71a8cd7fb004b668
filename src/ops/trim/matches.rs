//! The rows that a trim's patterns match, and what those mean to the rest of the input.

use std::collections::BTreeSet;

use super::summary::NamedAmount;
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::count::dialect::{self, Addressing, ModelFormat};
use crate::profile::{Coverage, Origin, Profile, RowId, Sizes};
use crate::schema::{Field, short_name};

pub struct Matches {
    /// For each row, whether it is or lies in a match.
    pub is_dropped: Vec<bool>,
    /// For each row, whether a pattern names it, and not only a message around it.
    pub is_match: Vec<bool>,
    /// For each pattern and row, whether that pattern drops the row.
    pub is_dropped_by: Vec<Vec<bool>>,
    /// The path of a match that is a whole root message, as `["DE"]` is. A trim can drop only its
    /// fields.
    pub whole_message: Option<String>,
}

/// Whether a dialect says that the rest of an input depends on `field`, or on its whole message.
fn is_needed(field: &Field) -> bool {
    let mut needed = dialect::ALL.iter().flat_map(|dialect| dialect.needed_by_rest);
    needed.any(|name| field.is_called(name) || *field.owner == **name)
}

/// For each row, the model format that it lies in, such as ONNX, if any. The model need not be the
/// root message.
fn models_around(profile: &Profile) -> Vec<Option<&'static ModelFormat>> {
    let rows = &profile.rows;
    let mut around = vec![None; rows.len()];
    for id in rows.ids() {
        let parent = rows[id].parent;
        // The parent of a split's value is the same field, not the message that holds the field.
        if around[parent].is_some() || rows[id].is_value() {
            around[id] = around[parent];
            continue;
        }
        let matches_parent = |prefix: &&str| rows[parent].type_name.starts_with(prefix);
        let mut formats = dialect::ALL.iter().flat_map(|dialect| &dialect.models);
        around[id] = formats.find(|models| models.type_prefixes.iter().any(matches_parent));
    }
    around
}

fn no_match(profile: &Profile, pattern: &Pattern, coverage: &Coverage) -> Error {
    let hint = match coverage.worst_unseen() {
        _ if !coverage.matched.is_empty() => remark!["; framing and damage cannot be dropped"],
        Some(unseen) => remark![" that was seen: ", unseen.describe(Some(profile))],
        None => profile.hint_for_no_match(pattern),
    };
    Error::usage(remark![Setting::Drop.with(pattern), " matches no field", hint])
}

impl Matches {
    pub fn none(profile: &Profile) -> Self {
        Self {
            is_dropped: vec![false; profile.rows.len()],
            is_match: vec![false; profile.rows.len()],
            is_dropped_by: Vec::new(),
            whole_message: None,
        }
    }

    /// Adds the fields that `pattern` covers, and returns their sum. It fails if there are none.
    pub fn add(
        &mut self,
        profile: &Profile,
        pattern: &Pattern,
        coverage: &Coverage,
    ) -> Result<NamedAmount> {
        let rows = &profile.rows;
        let mut is_dropped = vec![false; rows.len()];
        let mut sizes = Sizes::default();
        // Rows are in depth-first order, so `top..end` is the subtree of a matched row.
        for id in coverage.matched.iter().flat_map(|&top| top..rows[top].end) {
            let row = &rows[id];
            if is_dropped[row.parent] {
                is_dropped[id] = true;
                // The values of a matched field are that same field, so they are matches too.
                self.is_match[id] |= row.is_value() && self.is_match[row.parent];
            } else if matches!(row.origin, Origin::Known(_) | Origin::Unknown) {
                is_dropped[id] = true;
                self.is_match[id] = true;
                sizes.add(row.sizes());
            }
            self.is_dropped[id] |= is_dropped[id];
        }
        if sizes.count == 0 {
            return Err(no_match(profile, pattern, coverage));
        }
        for &id in &coverage.matched {
            if rows[id].is_value() && rows[id].is_root_message() {
                self.whole_message.get_or_insert_with(|| rows.path_of(id));
            }
        }
        self.is_dropped_by.push(is_dropped);
        Ok(NamedAmount { name: pattern.to_string(), count: sizes.count, bytes: sizes.bytes })
    }

    fn matched_rows(&self) -> impl Iterator<Item = RowId> {
        (0..self.is_match.len()).filter(|&id| self.is_match[id])
    }

    /// The name of a field that the rest of the input needs, but that is dropped in whole or part.
    pub fn needed_field(&self, profile: &Profile) -> Option<String> {
        let field = self
            .needed_at_a_match(profile)
            .or_else(|| self.needed_by_its_value(profile))
            .or_else(|| self.table_in_use(profile))?;
        Some(format!("{}.{}", short_name(&field.owner), field.name))
    }

    /// Why a model may not work without the matches, unless they are all whole `droppable_fields`.
    /// The text names one path for each harmful pattern, so that one pattern's loss cannot hide
    /// another's.
    pub fn objection_for_models(&self, profile: &Profile) -> Option<String> {
        let rows = &profile.rows;
        let mut losses = Vec::new();
        let mut droppable_fields: &[&str] = &[];
        for (id, models) in models_around(profile).into_iter().enumerate() {
            let is_outermost = self.is_dropped[id] && !self.is_dropped[rows[id].parent];
            let name = rows[id].field().map_or("", |field| &field.name);
            if is_outermost
                && let Some(models) = models
                && !models.droppable_fields.contains(&name)
            {
                losses.push(id);
                droppable_fields = models.droppable_fields;
            }
        }
        if losses.is_empty() {
            return None;
        }
        let mut named = BTreeSet::new();
        for is_dropped in &self.is_dropped_by {
            named.extend(losses.iter().find(|&&id| is_dropped[id]));
        }
        let mut paths = Vec::from_iter(named.into_iter().map(|&id| rows.path_of(id)));
        if losses.len() > paths.len() {
            paths.push(counted(losses.len() - paths.len(), "more path"));
        }
        Some(format!(
            "the model may not load or compute the same without {} (it can spare only a whole {})",
            paths.join(" and "),
            droppable_fields.join(" or "),
        ))
    }

    /// A matched field that the schema marks `required`, or a needed field that is or holds a
    /// match.
    fn needed_at_a_match<'p>(&self, profile: &'p Profile) -> Option<&'p Field> {
        let rows = &profile.rows;
        // For each row so far, the outermost needed field on its path. The root has none.
        let mut needed_on_path: Vec<Option<&Field>> = vec![None];
        for id in rows.ids() {
            let field = rows[id].field().map(|field| &**field);
            let parent = rows[id].parent;
            let needed = needed_on_path[parent].or(field.filter(|field| is_needed(field)));
            needed_on_path.push(needed);
            if !self.is_match[id] || self.is_dropped[parent] {
                continue;
            }
            if field.is_some_and(|field| field.is_required) {
                return field;
            }
            if needed.is_some() {
                return needed;
            }
        }
        None
    }

    /// A needed field whose name is a matched value, as in `packet["track_descriptor"]`.
    fn needed_by_its_value<'p>(&self, profile: &'p Profile) -> Option<&'p Field> {
        let rows = &profile.rows;
        for id in self.matched_rows() {
            let value = &rows[id];
            if !value.is_value() || self.is_match[value.parent] {
                continue;
            }
            for inner in rows[id + 1..value.end].iter().filter(|row| !row.is_value()) {
                if let Some(field) = inner.field()
                    && value.has_value(&field.name)
                    && is_needed(field)
                {
                    return Some(field);
                }
            }
        }
        None
    }

    /// A table whose entries are matched, although fields that stay refer to them by their ids.
    fn table_in_use<'p>(&self, profile: &'p Profile) -> Option<&'p Field> {
        let rows = &profile.rows;
        let stays = |name: &&str| {
            let mut left = rows.ids().filter(|&id| !self.is_dropped[id]);
            left.any(|id| rows[id].field().is_some_and(|field| field.is_called(name)))
        };
        let tables = dialect::ALL.iter().flat_map(|dialect| &dialect.tables);
        for table in tables.flat_map(|tables| tables.all) {
            let mut matched = self.matched_rows().filter_map(|id| rows[id].field());
            if table.addressing == Addressing::Id
                && let Some(field) = matched.find(|field| field.is_called(table.field))
                && table.references.iter().any(stays)
            {
                return Some(field);
            }
        }
        None
    }
}
