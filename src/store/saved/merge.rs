//! Adding saved profiles up. Each is checked as it comes, since a file may hold anything.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::format::{SAVED_FTRACE_PACKET, SavedNode, SavedOptions, SavedProfile, SavedStep};
use super::{Saved, corrupt, invalid};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::placeholder::FTRACE_PACKET;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text;
use crate::base::wire::Tag;
use crate::count::cost::{CostBasis, UnitsUsed};
use crate::count::plan::{
    FILE_KEY, MAX_GUESS_PATHS, MAX_LEVELS, MAX_NODES, PathOptions, Paths, Plan,
};
use crate::count::tally::{Extra, Histogram, NodeId, Part, Step, Tally, Votes};
use crate::profile::{Content, Profile, ROOT};
use crate::schema::Definitions;
use crate::store::MeasurementMethod;

/// All sizes and counts together stay below this, so that no sum of them can overflow.
const MAX_TOTAL: u128 = 1 << 62;

/// The sum of the saved profiles so far.
#[derive(Default)]
pub struct Merger {
    /// The depth that each profile is cut to, if any.
    depth: Option<usize>,
    /// The name of the first profile, and the method that all must have.
    first: Option<(String, MeasurementMethod)>,
    /// The keys in the order in which their values nest in a path, outermost first. It is empty if
    /// the options have that order.
    nesting: Vec<String>,
    profile_count: usize,
    pub(super) tally: Tally,
    /// Each type of their schemas, encoded as a saved profile has it.
    pub(super) types: BTreeSet<Vec<u8>>,
    pub(super) descriptor_sets: BTreeSet<Vec<u8>>,
    /// The sum of all sizes and counts so far.
    total: u128,
}

/// Where a saved node has gone in the merge.
#[derive(Clone, Copy)]
pub(super) struct MergedNode {
    /// Its node in the merged tally or, if it lies beyond the depth, its last ancestor that has
    /// one.
    pub node: NodeId,
    pub is_within_depth: bool,
    /// The number of fields in its path.
    segments: usize,
}

impl Merger {
    pub fn new(depth: Option<usize>) -> Self {
        Self { depth, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// Adds one saved profile. `name` is shown in errors.
    pub fn add(&mut self, name: &str, saved: Saved) -> Result<()> {
        let saved = saved.profile;
        // A profile of no inputs adds nothing, so its options do not matter.
        if saved.files.is_empty() && saved.nodes.is_empty() && !self.is_empty() {
            return Ok(());
        }
        // For the same reason, start again if only such profiles have come so far.
        let has_no_inputs_yet =
            self.tally.findings.inputs.is_empty() && self.tally.node_count() == 1;
        if has_no_inputs_yet {
            *self = Self::new(self.depth);
        }
        self.add_profile(name, saved).map_err(|error| error.within(name))
    }

    fn add_profile(&mut self, name: &str, saved: SavedProfile) -> Result<()> {
        self.add_method(name, &saved)?;
        let nodes = self.add_nodes(&saved.nodes)?;
        self.add_findings(saved, &nodes)
    }

    /// Adds a profile that has only files that are not protobuf, such as a README beside saved
    /// profiles. No depth and no key but `file` affects those, so it takes the earlier profiles'
    /// options.
    pub fn add_non_protobuf_files(&mut self, name: &str, mut saved: Saved) -> Result<()> {
        if let Some((_, MeasurementMethod { options, .. })) = &self.first
            && let Some(own) = &mut saved.profile.options
            && options.is_by_file() == own.by.iter().any(|key| key == FILE_KEY)
        {
            own.by.clone_from(&options.by);
            own.bytes_as.clone_from(&options.bytes_as);
            own.depth = options.depth.map(|depth| depth as u64);
            own.no_expand = !options.expand;
        }
        self.add(name, saved)
    }

    fn add_method(&mut self, name: &str, saved: &SavedProfile) -> Result<()> {
        let defaults = SavedOptions::default();
        let saved_options = saved.options.as_ref().unwrap_or(&defaults);
        let mut options = PathOptions {
            by: saved_options.by.clone(),
            bytes_as: saved_options.bytes_as.clone(),
            depth: saved_options.depth.map(|depth| depth as usize),
            expand: !saved_options.no_expand,
            external: false,
        };
        options.depth = options.depth_when_limited_to(self.depth)?;
        let unit = if !saved_options.cost_of_files {
            UnitsUsed::Message
        } else if saved_options.cost_of_messages {
            UnitsUsed::Mixed
        } else {
            UnitsUsed::File
        };
        let cost =
            if saved_options.cost.is_empty() { None } else { Some(saved_options.cost.parse()?) };
        let external = if saved.external_located > 0 { Some(saved_options.external) } else { None };
        // Units and nesting need not match: different units add up to `Mixed`, and the first
        // nesting that is given wins.
        let method =
            MeasurementMethod { options, external, cost, unit: None, nesting: Default::default() };
        if self.first.is_none() {
            self.tally.findings.cost = cost.map(|cost| CostBasis { cost, unit });
        }
        let (first_name, first) = self.first.get_or_insert_with(|| (name.into(), method.clone()));
        method.require_match(first, first_name)?;
        first.external = first.external.or(external);
        if self.nesting.is_empty() {
            self.nesting.clone_from(&saved_options.nesting);
        }
        if let Some(basis) = &mut self.tally.findings.cost {
            basis.unit = basis.unit.and(unit);
        }
        self.profile_count += 1;
        Ok(())
    }

    /// Adds `numbers` to `total`. It is an error if that reaches `MAX_TOTAL`.
    pub(super) fn count_toward_limit(&mut self, numbers: &[u64]) -> Result<()> {
        self.add_to_total(numbers.iter().map(|&number| u128::from(number)).sum())
    }

    fn add_to_total(&mut self, amount: u128) -> Result<()> {
        self.total = self.total.saturating_add(amount);
        if self.total >= MAX_TOTAL {
            return Err(invalid("holds sizes that are too large to be true"));
        }
        Ok(())
    }

    /// The histogram that `flat` lists as a size, its count, the next size, and so on.
    pub(super) fn histogram(&mut self, flat: &[u64]) -> Result<Histogram> {
        let mut counts = Vec::new();
        for &[size, count] in flat.as_chunks().0 {
            if count > 0 {
                // The `+ 1` adds the count itself to the total, besides the bytes.
                self.add_to_total((u128::from(size) + 1).saturating_mul(count.into()))?;
                counts.push((size, count));
            }
        }
        Ok(Histogram::new(counts))
    }

    /// Adds `nodes` to the tally. The result is indexed by saved node number, where 0 is the root.
    fn add_nodes(&mut self, nodes: &[SavedNode]) -> Result<Vec<MergedNode>> {
        let mut merged =
            vec![MergedNode { node: NodeId::ROOT, is_within_depth: true, segments: 0 }];
        for saved in nodes {
            let parent = *merged.get(saved.parent as usize).ok_or_else(corrupt)?;
            let here = self.find_or_add(parent, saved.step.as_ref().ok_or_else(corrupt)?)?;
            merged.push(here);
            self.count_toward_limit(&[saved.cost, saved.header_bytes])?;
            self.tally.charge(here.node, saved.cost);
            if here.is_within_depth {
                self.add_sizes(here.node, saved)?;
            }
        }
        if self.tally.node_count() > MAX_NODES {
            let message = "the merged profile has too many paths; merge its outer levels with ";
            return Err(Error::new(ErrorKind::Limit, remark![message, Setting::Depth.with("N")]));
        }
        Ok(merged)
    }

    /// Finds or makes the node that lies one `step` beneath `parent`.
    fn find_or_add(&mut self, parent: MergedNode, step: &SavedStep) -> Result<MergedNode> {
        let step = match step {
            // At the last depth a payload is not entered, and so is not split by its type. The
            // sizes of each type then count at the parent itself.
            SavedStep::PayloadType(_)
                if self.depth.is_some_and(|depth| parent.segments >= depth) =>
            {
                return Ok(parent);
            }
            // Saved profiles have a spelling of their own for what is shown as `(ftrace)`.
            SavedStep::Value(value) if value == SAVED_FTRACE_PACKET => {
                Step::Value(FTRACE_PACKET.into())
            }
            SavedStep::Value(value) | SavedStep::PayloadType(value) => {
                Step::Value(value.as_str().into())
            }
            SavedStep::Tag(tag) => Step::Field(Tag(*tag)),
            SavedStep::Extra(index) => {
                Step::Extra(*Extra::ALL.get(*index as usize).ok_or_else(corrupt)?)
            }
            SavedStep::Part(part) => Step::Part(Arc::new(Part {
                file: part.file.as_deref().map(Into::into),
                type_name: part.type_name.as_ref().map(|name| text::printable(name).into()),
                is_split: part.is_split,
            })),
        };
        let segments =
            parent.segments + usize::from(matches!(step, Step::Field(_) | Step::Extra(_)));
        // Parts and `(not protobuf)` lie directly under the root, and nothing else does.
        let is_top_level = matches!(step, Step::Part(_) | Step::Extra(Extra::NotProtobuf));
        if is_top_level != (parent.node == NodeId::ROOT) {
            return Err(corrupt());
        }
        // Leaves and guesses may lie a little deeper than a walk enters, but never this deep.
        if segments > 2 * usize::from(MAX_LEVELS) {
            return Err(corrupt());
        }
        if !parent.is_within_depth || self.depth.is_some_and(|depth| segments > depth) {
            return Ok(MergedNode { node: parent.node, is_within_depth: false, segments });
        }
        let node = self.tally.find_or_add(parent.node, &step);
        Ok(MergedNode { node, is_within_depth: true, segments })
    }

    fn add_sizes(&mut self, node: NodeId, saved: &SavedNode) -> Result<()> {
        let payloads = self.histogram(&saved.payloads)?;
        let child_headers = self.histogram(&saved.child_headers)?;
        let tally = &mut self.tally;
        let tag_bytes = tally[node].tag_bytes();
        let all_tags = payloads.count().checked_mul(tag_bytes).ok_or_else(corrupt)?;
        let all_prefixes = saved.header_bytes.checked_sub(all_tags).ok_or_else(corrupt)?;
        tally.count_prefixes(node, all_prefixes);
        for (size, times) in payloads.counts() {
            tally.count(node, tag_bytes, size, times);
        }
        for (size, times) in child_headers.counts() {
            tally.count_child_headers(node, size, times);
        }
        let votes = Votes {
            has_parsed: saved.has_parsed,
            is_binary: saved.is_binary,
            is_refuted: saved.is_refuted,
        };
        tally.vote(node, votes);
        Ok(())
    }

    /// The plan and the tally that one walk over the inputs of all the profiles would have given. A
    /// field that only some of their schemas know gets its name in all of them.
    pub fn finish(self) -> Result<(Plan, Tally)> {
        let Self { mut tally, types, first, nesting, .. } = self;
        let (name, mut options) = match first {
            Some((name, method)) => {
                (name, PathOptions { external: method.external.unwrap_or(false), ..method.options })
            }
            None => Default::default(),
        };
        // The plan nests the keys in the order in which it gets them.
        options.by.sort_by_key(|key| nesting.iter().position(|nested| nested == key));
        let excerpts = Definitions::of_excerpts(types.iter().map(Vec::as_slice));
        let (definitions, renamed) = excerpts.map_err(|_| corrupt().within(&name))?;
        let root_names = tally.parts().filter_map(|(_, part)| part.type_name.as_deref());
        let roots =
            BTreeSet::from_iter(root_names.filter_map(|name| definitions.message_named(name)));
        let plan = Plan::new(definitions.into(), roots.into_iter().collect(), &options);
        let plan = plan.map_err(|error| error.within(&name))?;
        let findings = &mut tally.findings;
        findings.descriptor_sets = self.descriptor_sets.into_iter().collect();
        findings.sort_inputs();
        findings.archives.sort();
        if let Some(renamed) = renamed {
            let warning = format!("the saved profiles were made with different schemas: {renamed}");
            findings.warn(warning, 1);
        }
        if self.profile_count > 1 && !findings.full_splits.is_empty() {
            findings.overflow_values.clear();
            let warning = "a split overflowed in a saved profile, so a value may lie partly in its own row \
                           and partly in (other)";
            findings.warnings.insert(warning.into(), 1);
        }
        let mut paths = Paths::new(&plan, tally);
        refute_wide_guesses(&mut paths);
        let tally = paths.tally;
        Ok((plan, tally))
    }
}

/// Refutes each guess that has too many paths beneath it, as a walk would. The sum can pass the
/// limit although no single profile did. Children come after their parent, so the loop runs
/// backwards.
fn refute_wide_guesses(paths: &mut Paths) {
    let mut descendants = vec![0; paths.tally.node_count()];
    for id in paths.tally.ids_from(1).rev() {
        let is_outermost = paths[id].guess_depth == Some(paths[id].depth) && paths[id].is_guess;
        if is_outermost && descendants[id.index()] > MAX_GUESS_PATHS {
            paths.vote(id, Votes::REFUTED);
        }
        let beneath = if paths.tally[id].votes.is_refuted { 0 } else { descendants[id.index()] };
        descendants[paths.tally[id].parent.index()] += 1 + beneath;
    }
}

/// An error unless every byte of a merged `profile` is counted once. That fails if one saved
/// profile had no type for a message that another one entered.
pub fn require_sums(profile: &Profile) -> Result<()> {
    let rows = &profile.rows;
    let file_bytes: u64 = profile.files.iter().map(|file| file.total_bytes).sum();
    let faulty = (ROOT..rows.len()).rfind(|&id| {
        let beneath: u64 = rows.children(id).map(|child| rows[child].bytes).sum();
        if id == ROOT {
            return beneath != file_bytes;
        }
        let is_entered_field = rows[id].content == Content::Fields && !rows[id].is_root_message();
        is_entered_field && beneath != rows[id].payloads.total()
    });
    let Some(row) = faulty else { return Ok(()) };
    let place = if row == ROOT { "the top level".into() } else { rows.path_of(row) };
    let message = format!(
        "the saved profiles do not add up at {place}: their schemas differ there, or one is corrupt"
    );
    Err(Error::new(ErrorKind::Input, message))
}
