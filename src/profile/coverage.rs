//! What a pattern covers. Each byte of a profile is matched, ruled out or unseen.
//!
//! Budgets, trims and sizes all rest on this file. A byte is ruled out only where that can be shown,
//! and every other byte is unseen. The matches on the kinds of row and of value have no wildcard
//! arm, so a new kind must take a side.

use super::row_kind::{RowKind, ValueKind};
use super::unseen::{self, Reason, RowOrFile, Unseen};
use super::{Content, Profile, ROOT, RowId, Sizes, TypeKind, doubtful_percent, reach};
use crate::base::path::{self, Label};
use crate::base::pattern::{MatchProgress, Pattern};
use crate::count::dialect::{self, Dialect};
use crate::count::plan::{Plan, split_key_and_regex};
use crate::schema::Message;

/// A pattern, and what a schema says about it.
pub struct Target<'t> {
    pub pattern: &'t Pattern,
    /// The plan of this run. A stored result may have been made with an older schema than it has.
    plan: Option<&'t Plan>,
    /// Whether the schema has a path that the pattern matches.
    pub is_in_schema: bool,
}

impl<'t> Target<'t> {
    /// Searches the schema, so keep the result if there are many profiles to ask.
    pub fn new(pattern: &'t Pattern, plan: Option<&'t Plan>) -> Self {
        let has_path = |plan: &Plan| {
            plan.roots.iter().any(|&root| reach::validate(plan, root, pattern).is_ok())
        };
        let is_in_schema = pattern.is_root() || plan.is_some_and(has_path);
        Self { pattern, plan, is_in_schema }
    }
}

/// The bytes of a profile that a pattern matches, and those that it may match.
#[derive(Debug, Default)]
pub struct Coverage {
    /// The outermost rows that match.
    pub matched: Vec<RowId>,
    /// No two of these share a byte. Those with a bound never overlap a match either.
    pub unseen: Vec<Unseen>,
}

impl Coverage {
    /// The sum of what is unseen, as far as it has a size.
    pub fn unseen_sizes(&self) -> Sizes {
        self.unseen.iter().map(|unseen| unseen.sizes).sum()
    }

    /// What a user should hear of first: something without a bound, or else the largest.
    pub fn worst_unseen(&self) -> Option<&Unseen> {
        self.unseen.iter().max_by_key(|unseen| unseen.severity())
    }
}

/// Whether the type `root` leaves so much of an input unknown that it may be the wrong one. A trace
/// is exempt, since its extensions may well be most of it.
pub fn has_doubtful_type(root: &str, unknown_bytes: u64, total_bytes: u64) -> bool {
    let is_extensible = Dialect::of_root(root).is_some_and(|own| own.embedded_schema.is_some());
    !is_extensible && doubtful_percent(unknown_bytes, total_bytes).is_some()
}

/// How one row stands to the pattern.
enum Finding {
    Matched,
    RuledOut,
    Unseen(Reason),
    /// Its children decide.
    Open,
}

/// How far the path of a row has come through the pattern.
#[derive(Clone, Copy)]
struct Position {
    /// The progress if each label on the path means just what it says.
    certain: MatchProgress,
    /// The progress if each doubtful label, such as `(other)`, stood for the one that is sought.
    possible: MatchProgress,
    /// Why the two differ, if they do.
    doubt: Option<Reason>,
    /// Whether its type leaves over half of the input unknown, and so may be the wrong one.
    has_doubtful_type: bool,
}

/// One pass over the rows of a profile, for one pattern.
struct Search<'s> {
    profile: &'s Profile,
    target: &'s Target<'s>,
    /// Whether the pattern's names are known: the schema has such a path, or some row matches.
    has_all_names: bool,
    /// The rows of damage, in order.
    damaged: Vec<RowId>,
}

impl Profile {
    /// What `target` covers in this profile. Its pattern may be that of the root message.
    pub(crate) fn coverage(&self, target: &Target) -> Coverage {
        let rows = &self.rows;
        let damaged = rows.ids().filter(|&id| rows[id].is_extra(path::DAMAGED));
        // A trace's own descriptors may have brought a name that the schema lacks.
        let has_all_names = target.is_in_schema || !rows.matches(target.pattern).is_empty();
        let search = Search { profile: self, target, has_all_names, damaged: damaged.collect() };
        let mut coverage =
            if target.pattern.is_root() { search.root_messages() } else { search.rows() };
        search.add_compressed(&mut coverage);
        search.add_files(&mut coverage);
        coverage
    }
}

impl Search<'_> {
    fn unseen_row(&self, id: RowId, reason: Reason) -> Unseen {
        Unseen { found_in: RowOrFile::Row(id), reason, sizes: self.profile.rows[id].sizes() }
    }

    /// The coverage of the pattern for the root message. Damage at the top level is unseen, since
    /// it may be a whole root message.
    fn root_messages(&self) -> Coverage {
        let rows = &self.profile.rows;
        let mut coverage = Coverage { matched: vec![ROOT], unseen: Vec::new() };
        for &id in &self.damaged {
            if rows[rows[id].parent].is_root_message() {
                coverage.unseen.push(self.unseen_row(id, Reason::Damaged));
            }
        }
        coverage
    }

    /// The coverage of a pattern other than that of the root message.
    fn rows(&self) -> Coverage {
        let rows = &self.profile.rows;
        let start = self.target.pattern.start();
        let top = Position {
            certain: start,
            possible: start,
            doubt: None,
            has_doubtful_type: self.has_doubtful_type(ROOT),
        };
        let mut coverage = Coverage::default();
        // These are the rows above the current one, each with its position.
        let mut above = vec![(ROOT, top)];
        // An unseen row may hold certain matches, so the search goes on inside it and takes their
        // bytes out of it. `unseen_until` is the end of the latest unseen row.
        let mut unseen_until = ROOT;
        let mut id = ROOT + 1;
        while id < rows.len() {
            let depth = above.partition_point(|&(row, _)| row <= rows[id].parent);
            above.truncate(depth);
            let (_, parent) = above[depth - 1];
            let here = self.position(id, parent);
            above.push((id, here));
            let mut next = id + 1;
            match self.finding(id, parent, here) {
                Finding::Matched => {
                    coverage.matched.push(id);
                    if id < unseen_until
                        && let Some(around) = coverage.unseen.last_mut()
                    {
                        around.sizes.subtract_bytes(rows[id].sizes());
                    }
                    next = rows[id].end;
                }
                Finding::RuledOut => next = rows[id].end,
                Finding::Unseen(reason) if id >= unseen_until => {
                    coverage.unseen.push(self.unseen_row(id, reason));
                    unseen_until = rows[id].end;
                }
                Finding::Unseen(_) | Finding::Open => {}
            }
            id = next;
        }
        coverage.unseen.retain(|unseen| unseen.sizes.bytes > 0);
        coverage
    }

    fn finding(&self, id: RowId, parent: Position, here: Position) -> Finding {
        let pattern = self.target.pattern;
        let row = &self.profile.rows[id];
        if pattern.matches(here.certain) {
            return Finding::Matched;
        }
        if pattern.matches(here.possible)
            && let Some(reason) = here.doubt
        {
            return Finding::Unseen(reason);
        }
        let may_hold_match = pattern.can_go_deeper(here.possible) && row.payloads.total() > 0;
        let unseen_if_it_may_hold_match =
            |reason| if may_hold_match { Finding::Unseen(reason) } else { Finding::RuledOut };
        match RowKind::of(row) {
            RowKind::Entered if self.seeks_compact_events(id, parent) => {
                Finding::Unseen(Reason::InCompactForm)
            }
            RowKind::Entered => Finding::Open,
            RowKind::Scalar | RowKind::Framing => Finding::RuledOut,
            RowKind::External if self.seeks_inline_data(id, parent) => {
                Finding::Unseen(Reason::External)
            }
            RowKind::External => Finding::RuledOut,
            // `add_compressed` and `add_files` judge these two, since their place in the tree is
            // not that of their content.
            RowKind::Compressed | RowKind::OtherFiles => Finding::RuledOut,
            // Damage stands in place of the fields of its parent.
            RowKind::Damaged if pattern.can_go_deeper(parent.possible) => {
                Finding::Unseen(Reason::Damaged)
            }
            RowKind::Damaged => Finding::RuledOut,
            RowKind::UnopenedAny => unseen_if_it_may_hold_match(Reason::UnopenedAny),
            RowKind::UnopenedMessage => unseen_if_it_may_hold_match(self.why_unopened(id)),
            RowKind::UnknownNumber => self.finding_for_unknown(id, parent, here),
        }
    }

    /// An unknown field may be one that the pattern names. Failing that, its payload may hold a
    /// match if it was not entered.
    fn finding_for_unknown(&self, id: RowId, parent: Position, here: Position) -> Finding {
        let pattern = self.target.pattern;
        let row = &self.profile.rows[id];
        if !row.is_value() && self.may_have_sought_name(id, parent) {
            let reason =
                if here.has_doubtful_type { Reason::DoubtfulType } else { Reason::UnknownNumber };
            return Finding::Unseen(reason);
        }
        if row.content != Content::Opaque {
            return Finding::Open;
        }
        let may_hold_fields = row.type_kind == TypeKind::Bytes || row.is_unnamed_message();
        let is_sought_within = if self.trusts_names(here) {
            pattern.can_go_deeper_without_names(here.possible)
        } else {
            pattern.can_go_deeper(here.possible)
        };
        if may_hold_fields && is_sought_within && row.payloads.total() > 0 {
            return Finding::Unseen(Reason::RefutedGuess);
        }
        Finding::RuledOut
    }

    /// Whether the pattern singles out a kind of event that the row `id` holds in another form. For
    /// example, `**.event.sched_switch` misses the switches that lie in `compact_sched`.
    fn seeks_compact_events(&self, id: RowId, parent: Position) -> bool {
        let pattern = self.target.pattern;
        let mut forms = dialect::ALL.iter().flat_map(|dialect| dialect.compact_forms);
        let Some(form) = forms.find(|form| *form.type_name == *self.profile.rows[id].type_name)
        else {
            return false;
        };
        let step = |from, (name, number): (&str, u32)| {
            pattern.step(from, &Label::Field(name.into()), Some(number))
        };
        let event = step(parent.possible, form.in_place_of);
        // No pattern has an empty name, so this is the progress of a kind that it does not name. A kind
        // is sought if stepping over it gets further than that.
        let of_other_kind = pattern.step(event, &Label::Field("".into()), None);
        let is_split =
            self.profile.options.by.iter().any(|key| split_key_and_regex(key).0 == form.key);
        form.kinds.iter().any(|&(name, number)| {
            let is_sought_as_field = step(event, (name, number)) != of_other_kind;
            let is_sought_as_value = pattern.step(event, &Label::Value(name.into()), None) != event;
            is_sought_as_field || (is_split && is_sought_as_value)
        })
    }

    /// Whether the pattern would match the external data at `id` if its message held that itself.
    fn seeks_inline_data(&self, id: RowId, parent: Position) -> bool {
        let pattern = self.target.pattern;
        let rows = &self.profile.rows;
        let mut externals = dialect::ALL.iter().flat_map(|dialect| &dialect.external);
        let parent_type = &*rows[rows[id].parent].type_name;
        let Some(external) = externals.find(|external| external.referring_type == parent_type)
        else {
            return false;
        };
        let is_sought = |name: &&str| {
            pattern.matches(pattern.step(parent.possible, &Label::Field((*name).into()), None))
        };
        external.inline_fields.iter().any(is_sought)
    }

    /// Whether an unknown field here cannot be one that the pattern names: the schema has every
    /// such name, and its type is not in doubt.
    fn trusts_names(&self, position: Position) -> bool {
        self.has_all_names && !position.has_doubtful_type
    }

    /// Whether the unknown field `id` could be, or hold, one that the pattern asks for by name.
    fn may_have_sought_name(&self, id: RowId, parent: Position) -> bool {
        let pattern = self.target.pattern;
        let row = &self.profile.rows[id];
        let parent_message = self.message_of(row.parent);
        // The schema may declare the number after all: it is newer than a stored result, or the
        // field has come with another wire type.
        if let Some(message) = parent_message
            && let Some(number) = row.number()
            && let Some(field) = message.field(number)
        {
            let by_name = pattern.step(parent.possible, &Label::Field(field.name.clone()), None);
            let may_hold_match = field.message().is_some() && pattern.can_go_deeper(by_name);
            if pattern.matches(by_name) || may_hold_match {
                return true;
            }
        }
        if self.trusts_names(parent) {
            return false;
        }
        // A name that the parent's type gives to another field cannot be that of this one.
        let is_name_taken = |name: &str| {
            !parent.has_doubtful_type
                && parent_message.is_some_and(|own| own.field_named(name).is_some())
        };
        pattern.seeks_a_name(parent.possible, is_name_taken)
    }

    /// The type of the payload of the row `id`, if the plan has it.
    fn message_of(&self, id: RowId) -> Option<&Message> {
        let definitions = &self.target.plan?.definitions;
        let message = definitions.message_named(&self.profile.rows[id].type_name)?;
        Some(&definitions[message])
    }

    fn why_unopened(&self, id: RowId) -> Reason {
        let row = &self.profile.rows[id];
        let segments = self.profile.rows.depth_of(id);
        if self.profile.options.depth.is_some_and(|depth| segments >= depth) {
            Reason::PastDepth
        } else if row.is_value() && self.profile.is_window(id) {
            Reason::LongTimeline
        } else if row.is_value() {
            Reason::FullSplit
        } else {
            Reason::UndefinedType
        }
    }

    fn position(&self, id: RowId, parent: Position) -> Position {
        let pattern = self.target.pattern;
        let row = &self.profile.rows[id];
        let number = self.number_of(id);
        let mut here = Position {
            certain: pattern.step(parent.certain, &row.label, number),
            possible: pattern.step(parent.possible, &row.label, number),
            ..parent
        };
        if self.is_file_or_type(id) {
            here.has_doubtful_type = self.has_doubtful_type(id);
        } else if let Some((progress, reason)) = self.uncertain_progress(id, parent.possible) {
            let possible = here.possible.union(progress);
            if possible != here.possible {
                here.possible = possible;
                here.doubt = Some(reason);
            }
        }
        here
    }

    /// The number of a field. If its row does not know it, the plan may.
    fn number_of(&self, id: RowId) -> Option<u32> {
        let row = &self.profile.rows[id];
        if row.is_value() {
            return None;
        }
        if let Some(number) = row.number() {
            return Some(number);
        }
        let declared = self.message_of(row.parent)?.field_named(&row.field()?.name)?;
        Some(declared.number)
    }

    /// A row's label may not be the whole truth: a value may be shortened, lost or lumped with
    /// others, and a field of a JSON report has no number. This gives the progress that the row
    /// could then have, and the reason.
    fn uncertain_progress(
        &self,
        id: RowId,
        from: MatchProgress,
    ) -> Option<(MatchProgress, Reason)> {
        let pattern = self.target.pattern;
        let row = &self.profile.rows[id];
        let value = match &row.label {
            Label::Value(value) => value,
            Label::Field(_) if row.field().is_some() && self.number_of(id).is_none() => {
                return Some((pattern.step_any_number(from), Reason::NoNumbers));
            }
            Label::Field(_) => return None,
        };
        let any_value = pattern.step_any_value(from);
        let may_be_group = || self.profile.may_be_group(id, self.target.plan);
        let may_hide_values = || self.profile.may_hide_values(id, self.target.plan);
        let uncertain = match ValueKind::of(value) {
            ValueKind::Whole | ValueKind::Absent | ValueKind::Shortened | ValueKind::Overflow
                if may_hide_values() =>
            {
                Some((any_value, Reason::OneOfSeveral))
            }
            ValueKind::Whole | ValueKind::Absent => None,
            // A list such as `ipc,toplevel` may hold any name once it is shortened or lumped with
            // others.
            ValueKind::Shortened if may_be_group() => Some((any_value, Reason::ShortenedValue)),
            ValueKind::Overflow if may_be_group() => Some((any_value, Reason::FullSplit)),
            ValueKind::Shortened => Some((pattern.step_any_regex(from), Reason::ShortenedValue)),
            ValueKind::Overflow => Some((self.step_overflow(id, from), Reason::FullSplit)),
            ValueKind::NoState => Some((any_value, Reason::NoState)),
            ValueKind::NotGiven => Some((any_value, Reason::ValueNotGiven)),
        };
        // If damage lies beneath the value, the true key may lie in that damage. Any other reason
        // is given first, since a user may choose to accept damage.
        let first_damage = self.damaged.partition_point(|&damage| damage < id);
        if self.damaged.get(first_damage).is_some_and(|&damage| damage < row.end) {
            return Some((any_value, uncertain.map_or(Reason::Damaged, |(_, reason)| reason)));
        }
        uncertain.or_else(|| self.progress_by_listed_name(id, from))
    }

    /// The progress of a group such as `ipc,toplevel`, if the pattern names one of its members.
    fn progress_by_listed_name(
        &self,
        id: RowId,
        from: MatchProgress,
    ) -> Option<(MatchProgress, Reason)> {
        let pattern = self.target.pattern;
        let group = &self.profile.rows[id].label;
        if !group.text().contains(',') || !self.profile.may_be_group(id, self.target.plan) {
            return None;
        }
        let as_group = pattern.step(from, group, None);
        for (member, name) in group.text().split(',').enumerate() {
            if !pattern.named_values().any(|named| named == name) {
                continue;
            }
            let as_member = pattern.step(from, &Label::Value(name.into()), None);
            if as_group.union(as_member) != as_group {
                return Some((as_member, Reason::InGroup { group: id, member }));
            }
        }
        None
    }

    /// The progress of the values that may lie in the row `other`, which is an `(other)`. A value
    /// with its own row is not in there, unless profiles have been merged or several ids may share
    /// its name.
    fn step_overflow(&self, other: RowId, from: MatchProgress) -> MatchProgress {
        let pattern = self.target.pattern;
        let rows = &self.profile.rows;
        let is_merged = self.profile.is_stored && self.profile.files.len() > 1;
        if is_merged || self.may_split_by_ids(other) {
            return pattern.step_any_value(from);
        }
        let mut progress = pattern.step_any_regex(from);
        for value in pattern.named_values() {
            if !rows.children(rows[other].parent).any(|id| rows[id].has_value(value)) {
                progress = progress.union(pattern.step(from, &Label::Value(value.into()), None));
            }
        }
        progress
    }

    /// Whether the row `id` may be a value of a key that counts by id and names the ids later, as
    /// `thread` does.
    fn may_split_by_ids(&self, id: RowId) -> bool {
        let Some(plan) = self.target.plan else { return true };
        let message = plan.definitions.message_named(&self.profile.rows[id].type_name);
        plan.splits_of(message).iter().any(|split| split.holds_ids())
    }

    /// Whether the row `id` holds the root messages of one file or of one type.
    fn is_file_or_type(&self, id: RowId) -> bool {
        let row = &self.profile.rows[id];
        let has_such_rows = || self.profile.options.is_by_file() || self.profile.is_mixed();
        // A file whose records differ in type has no type, and theirs lie beneath it.
        let parent = &self.profile.rows[row.parent];
        let is_at_top = row.parent == ROOT || parent.type_kind == TypeKind::Several;
        is_at_top && row.is_root_message() && has_such_rows()
    }

    /// Whether the type of the root messages at `top` is in doubt, as it is for a file with no
    /// type.
    fn has_doubtful_type(&self, top: RowId) -> bool {
        let rows = &self.profile.rows;
        if top != ROOT && rows[top].type_kind == TypeKind::GuessedMessage {
            return true;
        }
        has_doubtful_type(&rows[top].type_name, self.profile.unknown_bytes(top), rows[top].bytes)
    }

    /// Adds all that stayed compressed. It holds root messages or top-level fields wherever its row
    /// lies, so any pattern may match in it.
    fn add_compressed(&self, coverage: &mut Coverage) {
        for id in self.profile.rows.ids() {
            if RowKind::of(&self.profile.rows[id]) == RowKind::Compressed {
                coverage.unseen.push(self.unseen_row(id, Reason::Compressed));
            }
        }
    }

    /// Adds what files hold that has no row, such as a closed archive or skipped text.
    fn add_files(&self, coverage: &mut Coverage) {
        let pattern = self.target.pattern;
        for file in self.profile.files.iter() {
            let Some(unseen) = unseen::without_row_in(file) else { continue };
            let mut progress = pattern.start();
            if self.profile.options.is_by_file() {
                let name = Label::Value(path::shortened_value(&file.names.name));
                progress = pattern.step(progress, &name, None);
            }
            if pattern.matches(progress) || pattern.can_go_deeper(progress) {
                coverage.unseen.push(unseen);
            }
        }
    }
}
