//! Adding saved profiles up. Each is checked as it comes, since it may be anything.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::format::{self, SavedProfile};
use super::{Saved, invalid};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text;
use crate::base::wire::Tag;
use crate::count::cost::{CostBasis, UnitsUsed};
use crate::count::plan::{MAX_GUESS_PATHS, MAX_LEVELS, MAX_PATHS, PathOptions, Paths, Plan};
use crate::count::tally::{
    Cause, Cut, DamagedPlace, ExternalData, Extra, FileFacts, Histogram, MAX_LISTED_DAMAGE, NodeId,
    OpenMessage, OverflowValue, Part, Place, Step, Tally, Unreadable, Votes,
};
use crate::profile::{Content, Origin, Profile, path_of};
use crate::schema::Definitions;

/// All sizes and counts together stay below this, so that no sum of them can overflow.
const MAX_WEIGHT: u128 = 1 << 62;

fn corrupt() -> Error {
    invalid("is corrupt (its parts do not fit together)")
}

#[derive(Default)]
pub struct Merger {
    /// The depth that each profile is cut to, if any.
    depth: Option<usize>,
    /// The name of the first profile, and the options that all must have.
    first: Option<(String, PathOptions)>,
    profiles: usize,
    tally: Tally,
    types: BTreeSet<Vec<u8>>,
    descriptor_sets: BTreeSet<Vec<u8>>,
    weight: u128,
}

/// Where a saved node counts.
#[derive(Clone, Copy)]
struct MergedNode {
    /// Its own node or, if it lies beyond the depth, the node that holds it.
    node: NodeId,
    counts: bool,
    segments: usize,
}

impl Merger {
    pub fn new(depth: Option<usize>) -> Self {
        Self { depth, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// `name` is what errors call the profile.
    pub fn add(&mut self, name: &str, Saved(mut saved): Saved) -> Result<()> {
        // A profile of no inputs adds nothing, so its options do not matter.
        if saved.files.is_empty() && saved.nodes.is_empty() && !self.is_empty() {
            return Ok(());
        } else if self.tally.findings.inputs.is_empty() && self.tally.node_count() == 1 {
            *self = Self::new(self.depth);
        }
        let options = saved.options.take().unwrap_or_default();
        let added = self.add_options(name, options).and_then(|()| self.add_nodes(&saved.nodes));
        added.and_then(|nodes| self.add_findings(saved, &nodes)).map_err(|error| error.within(name))
    }

    fn add_options(&mut self, name: &str, saved: format::SavedOptions) -> Result<()> {
        let format::SavedOptions {
            by,
            bytes_as,
            depth,
            no_expand,
            external,
            cost,
            cost_of_files,
            cost_of_messages,
        } = saved;
        let mut options = PathOptions {
            by,
            bytes_as,
            depth: depth.map(|it| it as usize),
            expand: !no_expand,
            external,
        };
        options.depth = options.cut_to(self.depth)?;
        let unit = match (cost_of_files, cost_of_messages) {
            (true, true) => UnitsUsed::Mixed,
            (true, false) => UnitsUsed::File,
            (false, _) => UnitsUsed::Message,
        };
        let cost = (!cost.is_empty()).then(|| cost.parse()).transpose()?;
        let (first_name, first) = self.first.get_or_insert_with(|| {
            self.tally.findings.cost = cost.map(|cost| CostBasis { cost, unit });
            (name.to_owned(), options.clone())
        });
        let merged_cost = &mut self.tally.findings.cost;
        let flags = |options: &PathOptions, cost: Option<_>| {
            cost.map_or(options.to_string(), |cost: crate::Cost| {
                format!("{options} and --cost {cost}")
            })
        };
        let (own, others) = (flags(&options, cost), flags(first, merged_cost.map(|it| it.cost)));
        if own != others {
            return Err(Error::usage(format!(
                "it was made with {own}, but {first_name} with {others}"
            )));
        }
        merged_cost.iter_mut().for_each(|basis| basis.unit = basis.unit.and(unit));
        self.profiles += 1;
        Ok(())
    }

    fn weigh(&mut self, numbers: impl IntoIterator<Item = u128>) -> Result<()> {
        self.weight = numbers.into_iter().fold(self.weight, u128::saturating_add);
        if self.weight < MAX_WEIGHT {
            Ok(())
        } else {
            Err(invalid("holds sizes that are too large to be true"))
        }
    }

    fn histogram(&mut self, flat: &[u64]) -> Result<Histogram> {
        let pairs =
            flat.as_chunks().0.iter().map(|&[size, count]| (size, count)).filter(|it| it.1 > 0);
        self.weigh(
            pairs.clone().map(|(size, count)| (u128::from(size) + 1).saturating_mul(count.into())),
        )?;
        Ok(Histogram::new(pairs.collect()))
    }

    fn add_nodes(&mut self, nodes: &[format::SavedNode]) -> Result<Vec<MergedNode>> {
        let mut placed = vec![MergedNode { node: NodeId::ROOT, counts: true, segments: 0 }];
        for saved in nodes {
            let parent = *placed.get(saved.parent as usize).ok_or_else(corrupt)?;
            let here = self.place(parent, saved.step.as_ref().ok_or_else(corrupt)?)?;
            placed.push(here);
            self.weigh([saved.cost, saved.header_bytes].map(u128::from))?;
            self.tally.charge(here.node, saved.cost);
            if here.counts {
                self.add_sizes(here.node, saved)?;
            }
        }
        if self.tally.node_count() > 2 * MAX_PATHS {
            let message =
                "the merged profile has too many paths; merge its outer levels with --depth N";
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(placed)
    }

    fn place(&mut self, parent: MergedNode, step: &format::SavedStep) -> Result<MergedNode> {
        let printable = |name: &String| Arc::from(text::printable(name));
        let step = match step {
            // A payload has a type only where it can be entered.
            format::SavedStep::PayloadType(_)
                if self.depth.is_some_and(|it| parent.segments >= it) =>
            {
                return Ok(parent);
            }
            format::SavedStep::Value(value) | format::SavedStep::PayloadType(value) => {
                Step::Value(value.as_str().into())
            }
            format::SavedStep::Tag(tag) => Step::Field(Tag(*tag)),
            format::SavedStep::Extra(index) => {
                Step::Extra(*Extra::ALL.get(*index as usize).ok_or_else(corrupt)?)
            }
            format::SavedStep::Part(part) => Step::Part(Arc::new(Part {
                file: part.file.as_deref().map(Into::into),
                type_name: part.type_name.as_ref().map(printable),
                is_split: part.is_split,
            })),
        };
        let segments =
            parent.segments + usize::from(matches!(step, Step::Field(_) | Step::Extra(_)));
        let is_top_level = matches!(step, Step::Part(_) | Step::Extra(Extra::NotProtobuf));
        if is_top_level != (parent.node == NodeId::ROOT) || segments > 2 * usize::from(MAX_LEVELS) {
            return Err(corrupt());
        }
        Ok(match parent.counts && self.depth.is_none_or(|it| segments <= it) {
            true => MergedNode {
                node: self.tally.find_or_add(parent.node, &step),
                counts: true,
                segments,
            },
            false => MergedNode { node: parent.node, counts: false, segments },
        })
    }

    fn add_sizes(&mut self, node: NodeId, saved: &format::SavedNode) -> Result<()> {
        let (payloads, child_headers) =
            (self.histogram(&saved.payloads)?, self.histogram(&saved.child_headers)?);
        let (tag_bytes, tally) = (self.tally[node].tag_bytes(), &mut self.tally);
        let least_headers = payloads.count().checked_mul(tag_bytes).ok_or_else(corrupt)?;
        tally.count_prefixes(
            node,
            saved.header_bytes.checked_sub(least_headers).ok_or_else(corrupt)?,
        );
        payloads
            .counts()
            .iter()
            .for_each(|&(size, times)| tally.count(node, tag_bytes, size, times));
        child_headers
            .counts()
            .iter()
            .for_each(|&(size, times)| tally.count_child_headers(node, size, times));
        tally.vote(
            node,
            Votes { any: saved.has_parsed, binary: saved.is_binary, refuted: saved.is_refuted },
        );
        Ok(())
    }

    fn add_findings(&mut self, saved: SavedProfile, nodes: &[MergedNode]) -> Result<()> {
        let node = |number: u32| nodes.get(number as usize).copied().ok_or_else(corrupt);
        let (earlier_files, files) = (self.tally.findings.inputs.len(), saved.files.len());
        let damaged = |it: format::SavedDamage| {
            let input = Some(it.file as usize).filter(|&file| file < files).ok_or_else(corrupt)?;
            let place = Place { input: earlier_files + input, offset: it.offset };
            Ok(DamagedPlace { place, holder: node(it.node)?.node, reason: it.reason })
        };
        self.weigh(saved.warnings.values().chain([&saved.damage_count]).map(|&it| it.into()))?;
        for format::SavedFile { name, path, root, messages, input_bytes, total_bytes } in
            saved.files
        {
            self.weigh([messages, input_bytes, total_bytes].map(u128::from))?;
            let root = root.as_deref().map(text::printable);
            self.tally.findings.inputs.push(FileFacts {
                name,
                path,
                root,
                messages,
                input_bytes,
                total_bytes,
            });
        }
        for cut in saved.cuts {
            let DamagedPlace { place, holder: part, reason } =
                damaged(cut.tail.ok_or_else(corrupt)?)?;
            let (mut messages, mut sizes) = (Vec::new(), vec![cut.tail_bytes]);
            for open in cut.messages {
                let format::SavedOpenMessage {
                    offset,
                    header_bytes: header,
                    declared_bytes: declared,
                    payload_bytes: payload,
                    child_header_bytes: child_headers,
                    ..
                } = open;
                let node =
                    open.node.map(node).transpose()?.filter(|it| it.counts).map(|it| it.node);
                if node.is_some_and(|it| header < self.tally[it].tag_bytes()) {
                    return Err(corrupt());
                }
                sizes.extend([header, header, payload, child_headers]);
                messages.push(OpenMessage {
                    node,
                    tag: Tag(open.tag),
                    offset,
                    header,
                    prefix: 0,
                    declared,
                    payload,
                    child_headers,
                });
            }
            self.weigh(sizes.into_iter().map(u128::from))?;
            let tail = Unreadable {
                offset: place.offset,
                bytes: cut.tail_bytes,
                cause: Cause::Other(reason),
            };
            self.tally.findings.cuts.push(Cut {
                input: place.input,
                part,
                messages,
                tail,
                decoding_fault: cut.decoding_fault,
            });
        }
        for late in saved.overflow_values {
            let payloads = Some(self.histogram(&late.payloads)?).filter(|it| it.count() > 0);
            let (split, text) = (node(late.split)?, late.text.into());
            self.tally.findings.overflow_values.extend(split.counts.then_some(OverflowValue {
                split: split.node,
                text,
                bytes: late.bytes,
                payloads,
            }));
        }
        let findings = &mut self.tally.findings;
        for split in saved.full_splits {
            findings
                .full_splits
                .extend(Some(node(split)?).filter(|it| it.counts).map(|it| it.node));
        }
        findings.damage.extend(saved.damage.into_iter().map(damaged).collect::<Result<Vec<_>>>()?);
        let inputs = &findings.inputs;
        findings
            .damage
            .sort_by_key(|it| (Path::new(&inputs[it.place.input].path), it.place.offset));
        findings.damage.truncate(MAX_LISTED_DAMAGE);
        findings.damage_count += saved.damage_count;
        findings.lacks_descriptor_sets |= saved.lacks_descriptor_sets;
        findings.external += ExternalData {
            bytes: saved.external_bytes,
            located: saved.external_located,
            measured: saved.external_measured,
        };
        saved.warnings.into_iter().for_each(|(warning, times)| findings.warn(warning, times));
        findings.notes.extend(saved.notes);
        self.types.extend(saved.types);
        self.descriptor_sets.extend(saved.descriptor_sets);
        Ok(())
    }

    /// The plan and the tally that one walk over all their inputs would have had.
    pub fn finish(self) -> Result<(Plan, Tally)> {
        let Self { mut tally, types, first, .. } = self;
        let (name, options) = first.unwrap_or_default();
        let (definitions, renamed) = Definitions::of_excerpts(types.iter().map(Vec::as_slice))
            .map_err(|_| corrupt().within(&name))?;
        let root_names = tally.parts().filter_map(|(_, part)| part.type_name.as_deref());
        let roots =
            BTreeSet::from_iter(root_names.filter_map(|name| definitions.message_named(name)));
        let plan = Plan::new(definitions.into(), roots.into_iter().collect(), &options)
            .map_err(|error| error.within(&name))?;

        let findings = &mut tally.findings;
        findings.descriptor_sets = self.descriptor_sets.into_iter().collect();
        findings.sort_inputs();
        if let Some(renamed) = renamed {
            findings
                .warn(format!("the saved profiles were made with different schemas: {renamed}"), 1);
        }
        if self.profiles > 1 && !findings.full_splits.is_empty() {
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

/// Guesses that were narrow enough apart may be too wide together.
fn refute_wide_guesses(paths: &mut Paths) {
    let mut descendants = vec![0; paths.tally.node_count()];
    for id in paths.tally.ids_from(1).rev() {
        let is_outermost = paths[id].guess_depth == Some(paths[id].depth) && paths[id].is_guess;
        if is_outermost && descendants[id.index()] > MAX_GUESS_PATHS {
            paths.vote(id, Votes::REFUTED);
        }
        let beneath = if paths.tally[id].votes.refuted { 0 } else { descendants[id.index()] };
        descendants[paths.tally[id].parent.index()] += 1 + beneath;
    }
}

/// An error unless every byte of a merged `profile` is counted once. It is not if one of its parts
/// had no type for a message that another part entered.
pub fn require_sums(profile: &Profile) -> Result<()> {
    let file_bytes: u64 = profile.files.iter().map(|file| file.total_bytes).sum();
    let fault = profile.rows.iter().enumerate().rposition(|(id, row)| {
        let beneath: u64 = profile.children(id).map(|child| profile.rows[child].bytes).sum();
        match row.content {
            _ if id == Profile::ROOT => beneath != file_bytes,
            Content::Fields if !matches!(row.origin, Origin::Root) => {
                beneath != row.payloads.total()
            }
            _ => false,
        }
    });
    fault.map_or(Ok(()), |row| {
        let place = if row == Profile::ROOT { "the top level".into() } else { path_of(&profile.rows, row) };
        let message = format!("the saved profiles do not add up at {place}: their schemas differ there, or one is corrupt");
        Err(Error::new(ErrorKind::Input, message))
    })
}
