//! What the plan makes of one path: its type, and what to do at each occurrence.

use super::resolved::Plan;
use super::split::{Split, TypedField};
use crate::base::wire::{self, Tag};
use crate::count::dialect::{CompressedPackets, Dialect, EmbeddedSchema, SelfReport};
use crate::count::tally::{Extra, Part, Step};
use crate::schema::MessageId;

/// An input with more levels or paths than these is refused. Those in guesses do not count.
pub const MAX_LEVELS: u16 = 4096;
pub const MAX_PATHS: usize = 1_000_000;
/// This also counts nodes beneath refuted guesses, which are not paths but still take memory.
pub const MAX_NODES: usize = 2 * MAX_PATHS;
/// An outermost guess with more paths than this beneath it is shown as `bytes`.
pub const MAX_GUESS_PATHS: u32 = 100_000;
/// An outermost guess with this many levels beneath it is shown as `bytes`.
pub const MAX_GUESS_LEVELS: u16 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Action {
    /// Count the payload without reading it.
    Skip,
    Enter,
    /// Enter, and note whether the payload is more than plain text.
    Guess,
    /// Continue at the child for the message's value in the split with this index in `splits_at`.
    Split(u16),
}

/// What is read from a payload before it is walked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hook {
    None,
    /// The tracker scans the message for its keys.
    TrackedKeys,
    /// The message carries descriptors that name the input's own fields.
    Descriptors,
    SelfReport,
}

/// How a field relates to external data, which a model keeps in other files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ExternalReference {
    /// The field holds some of its message's reference to such data, such as the file's name.
    Itself,
    /// The payload may hold references.
    Within,
}

/// All that the walk must know of one path. It follows from the rule of the parent and the step
/// from there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rule {
    /// The number of segments in the path.
    pub depth: u16,
    pub action: Action,
    pub hook: Hook,
    pub external_reference: Option<ExternalReference>,
    /// Whether every message from the root to here is searched for references to external data. A
    /// message in an `Any` is not, since its data could not be added to the messages around it.
    pub is_searched_for_references: bool,
    /// Whether the schema has the field. It is also true for a part and for a split's value.
    pub is_known: bool,
    /// Whether the field is unknown, and is tried as a message.
    pub is_guess: bool,
    /// The depth of the outermost guess that the path is or lies in.
    pub guess_depth: Option<u16>,
    /// The type of the payload.
    pub message: Option<MessageId>,
    /// The dialect of the root message.
    dialect: Option<&'static Dialect>,
    /// In an `Any` or a MessageSet item: the payload field, and the type that the message names.
    pub typed_field: Option<TypedField>,
    /// Whether the path is or lies in a message that the tracker scans.
    pub is_tracked: bool,
    /// Whether the path is a window of time, or the value of another split directly beneath one.
    pub is_window: bool,
    /// Whether the path is a message that may contain self-reports, such as a trace's packet.
    pub holds_self_reports: bool,
    /// The index of the path in the plan's `numbered`, if a key such as `3.2.1` leads through it.
    pub(super) numbered: Option<u16>,
}

impl Rule {
    /// The rule of a tally's own root, whose children are the parts.
    pub const ROOT: Self = Self {
        depth: 0,
        action: Action::Enter,
        hook: Hook::None,
        external_reference: None,
        is_searched_for_references: false,
        is_known: true,
        is_guess: false,
        guess_depth: None,
        message: None,
        dialect: None,
        typed_field: None,
        is_tracked: false,
        is_window: false,
        holds_self_reports: false,
        numbered: None,
    };

    fn of_part(plan: &Plan, part: &Part) -> Self {
        let message = part.type_name.as_ref().and_then(|name| plan.definitions.message_named(name));
        let mut rule = Self { dialect: plan.dialect_of(message), ..Self::ROOT };
        rule.set_message(plan, message);
        if message.is_none() {
            // Keys may be given as field numbers here. Index 0 is the root of their paths.
            rule.numbered = Some(0);
        }
        rule.is_searched_for_references = plan.may_have_external_data(message);
        if !part.is_split {
            rule.action = Action::Enter;
        }
        rule
    }

    pub fn compressed_packets(&self) -> Option<&'static CompressedPackets> {
        self.dialect?.compressed_packets.as_ref()
    }

    pub fn embedded_schema(&self) -> Option<&'static EmbeddedSchema> {
        self.dialect?.embedded_schema.as_ref()
    }

    pub fn self_report(&self) -> Option<&'static SelfReport> {
        self.dialect?.self_report.as_ref()
    }

    /// The rule of the child that `step` leads to. `own_tag` is the tag of this path itself.
    pub fn child(&self, plan: &Plan, own_tag: Tag, step: &Step) -> Self {
        let Self { guess_depth, dialect, is_tracked, .. } = *self;
        let leaf =
            Self { depth: self.depth + 1, action: Action::Skip, is_known: false, ..Self::ROOT };
        let mut child = Self { guess_depth, dialect, is_tracked, ..leaf };
        match *step {
            Step::Part(ref part) => return Self::of_part(plan, part),
            // With `--by file`, this extra is split by file name.
            Step::Extra(Extra::NotProtobuf) if plan.options.is_by_file() => {
                child.action = Action::Split(0);
                child.is_known = true;
            }
            Step::Extra(_) => {}
            Step::Value(ref value) => child.become_value(self, value, plan),
            Step::Field(tag) => {
                child.become_field(self, tag, plan);
                if let Some(report) = self.self_report() {
                    child.holds_self_reports = self.depth == 0 && report.root_field == tag;
                    if self.holds_self_reports && report.fields.contains(&tag) {
                        child.hook = Hook::SelfReport;
                    }
                }
                if let Some(schema) = self.embedded_schema()
                    && self.depth == 1
                    && schema.carrier == [own_tag, tag]
                {
                    child.hook = Hook::Descriptors;
                }
            }
        }
        child
    }

    /// Turns `self`, which starts as a leaf's rule, into that of the field of `parent` with `tag`.
    fn become_field(&mut self, parent: &Self, tag: Tag, plan: &Plan) {
        let can_be_message = matches!(tag.wire_type(), wire::LENGTH | wire::START_GROUP);
        if let Some((field, message)) = plan.field(parent.message, tag) {
            self.is_known = true;
            let message =
                message.or(parent.typed_field.and_then(|typed| typed.type_of(field.number)));
            if message.is_some() && can_be_message {
                self.set_message(plan, message);
            }
            self.external_reference = parent.reference(field.message(), tag, plan);
            self.is_searched_for_references =
                self.external_reference == Some(ExternalReference::Within);
            return;
        }
        if can_be_message && let Some(index) = parent.numbered {
            let children = &plan.numbered[usize::from(index)].children;
            let child = children.iter().find(|&&(number, _)| number == tag.number());
            self.numbered = child.map(|&(_, index)| index as u16);
        }
        // The user has said that a field with a split is a message, so it is no guess.
        if self.numbered.is_some() && !plan.splits_at(self).is_empty() {
            self.action = Action::Split(0);
        } else if self.is_within_depth_limit(plan) && !self.is_too_deep_for_a_guess() {
            if tag.starts_group() {
                self.action = Action::Enter;
            } else if tag.wire_type() == wire::LENGTH && plan.guesses_unknown_fields {
                self.action = Action::Guess;
                self.is_guess = true;
                self.guess_depth.get_or_insert(self.depth);
            }
        }
    }

    /// How this message's field with `tag`, whose type is `inner`, relates to external data.
    fn reference(
        &self,
        inner: Option<MessageId>,
        tag: Tag,
        plan: &Plan,
    ) -> Option<ExternalReference> {
        if !self.is_searched_for_references {
            None
        } else if let Some(external) = plan.reference_finder.external_of(self.message) {
            if external.fields.contains(&tag) { Some(ExternalReference::Itself) } else { None }
        } else if tag.wire_type() == wire::LENGTH && plan.reference_finder.may_lie_in(inner) {
            Some(ExternalReference::Within)
        } else {
            None
        }
    }

    fn set_message(&mut self, plan: &Plan, message: Option<MessageId>) {
        self.message = message;
        // The split of an `Any` or a MessageSet item only finds its payload's type. It is skipped
        // at the limit on depth, where the payload is not entered.
        let is_useless = |split: &Split| !split.is_requested() && !self.is_within_depth_limit(plan);
        let skips_first_split = plan.splits_of(message).first().is_some_and(is_useless);
        let first_split = if skips_first_split { 1 } else { 0 };
        self.action = self.action_from(plan, first_split);
        if !self.is_tracked && plan.tracker_of(message).is_some() {
            self.hook = Hook::TrackedKeys;
            self.is_tracked = true;
        }
    }

    /// Turns `self`, which starts as a leaf's rule, into that of a `value` of `parent`'s split.
    fn become_value(&mut self, parent: &Self, value: &str, plan: &Plan) {
        self.depth = parent.depth;
        self.is_known = true;
        self.numbered = parent.numbered;
        self.message = parent.message;
        self.typed_field = parent.typed_field;
        self.is_searched_for_references = parent.is_searched_for_references;
        self.holds_self_reports = parent.holds_self_reports;
        if let Action::Split(index) = parent.action
            && let Some(split) = plan.splits_at(self).get(usize::from(index))
        {
            // A value in round brackets says why a message has no window.
            self.is_window = parent.is_window || (split.is_timeline && !value.starts_with('('));
            if !split.is_requested() {
                self.typed_field = split.typed_field(&plan.definitions, value);
            }
            self.action = self.action_from(plan, index + 1);
        }
    }

    /// What is left to do once the splits before the one with this index have been applied.
    fn action_from(&self, plan: &Plan, split: u16) -> Action {
        if usize::from(split) < plan.splits_at(self).len() {
            Action::Split(split)
        } else if self.is_within_depth_limit(plan) {
            Action::Enter
        } else {
            Action::Skip
        }
    }

    /// Whether the limit on depth allows children.
    pub fn is_within_depth_limit(&self, plan: &Plan) -> bool {
        plan.options.depth.is_none_or(|limit| usize::from(self.depth) < limit)
    }

    pub fn is_too_deep_for_a_guess(&self) -> bool {
        self.guess_depth.is_some_and(|outermost| self.depth - outermost >= MAX_GUESS_LEVELS)
    }

    /// Whether a payload must be in memory before it is walked.
    pub fn needs_whole_payload(&self) -> bool {
        // A large message need not be whole if it is entered: its fields give the references.
        let is_left_to_fields = self.external_reference == Some(ExternalReference::Within)
            && self.action == Action::Enter;
        let has_references = self.external_reference.is_some() && !is_left_to_fields;
        self.hook != Hook::None || has_references || matches!(self.action, Action::Split(_))
    }
}
