//! The walk of fields that are in memory. The fast path counts most of them. The slow path here
//! takes whatever it leaves: new paths, rare sizes, groups, guesses, splits and damage.

use std::ops::Range;

use super::bytes::Bytes;
use super::fast_path::{Level, Position};
use super::handler::{Handler, NextField};
use crate::base::text;
use crate::base::wire::{self, Header, Tag};
use crate::count::plan::{Action, Hook};
use crate::count::probe::{Occurrence, Probe, Watcher};
use crate::count::tally::{CellRun, DamageCause, NodeId, Step, Unreadable, Votes};

/// Fields of one message that follow one another in a `range` of `bytes`.
pub struct FieldRun<'a> {
    pub bytes: Bytes<'a>,
    pub range: Range<usize>,
    /// The node of the message.
    pub parent: NodeId,
    /// Whether nothing of the piece follows the run.
    pub ends_piece: bool,
}

/// The walk of one run of fields.
pub struct Walker<'w, 'f, 'p, P: Probe> {
    handler: &'w mut Handler<'f, 'p, P>,
    bytes: Bytes<'w>,
    /// The message that the run is a part of.
    outermost: NodeId,
    here: Position,
    ends_piece: bool,
    /// The bytes of external data that the run's fields refer to.
    external: u64,
    /// The index in `bytes` of the run's first field not yet searched for a self-report.
    unsearched_from: usize,
}

/// What fields add to the message that holds them.
#[derive(Clone, Copy, Default)]
pub struct FieldTotals {
    pub headers: u64,
    /// The bytes that external data or inflating add to the fields' encoded size. May be negative.
    pub growth: i64,
}

impl std::ops::AddAssign for FieldTotals {
    fn add_assign(&mut self, other: Self) {
        self.headers += other.headers;
        self.growth = self.growth.wrapping_add(other.growth);
    }
}

impl<'w, 'f, 'p, P: Probe> Walker<'w, 'f, 'p, P> {
    /// Counts the fields of a `run` as children of its parent.
    pub fn walk(handler: &'w mut Handler<'f, 'p, P>, run: FieldRun<'w>) -> FieldTotals {
        let FieldRun { bytes, range, parent: outermost, ends_piece } = run;
        handler.counter.watcher.begin_fields(&bytes.data[range.clone()]);
        let unsearched_from = range.start;
        let here = Position::new(outermost, range);
        Self { handler, bytes, outermost, here, ends_piece, external: 0, unsearched_from }.run()
    }

    /// Each round runs the fast path until it stops, then takes the one step that it could not.
    fn run(mut self) -> FieldTotals {
        loop {
            let Handler { counter, keys, .. } = &mut *self.handler;
            counter.fast_path.run(
                self.bytes,
                &mut self.here,
                &mut counter.paths,
                &mut counter.watcher,
                keys,
            );
            counter.catch_up_if_ahead();
            let message = self.innermost();
            if self.here.at < self.here.end {
                let Position { at, end, .. } = self.here;
                let header = wire::header(&self.bytes.data[at..end]).map_err(DamageCause::Wire);
                if let Err(cause) = header.and_then(|header| self.field(message, header)) {
                    self.damage(message, at, cause);
                }
            } else if self.is_in_group() {
                let tag = self.handler.counter.paths.tally[message].tag;
                self.damage(message, self.here.end, DamageCause::OpenGroup(tag));
            } else if self.handler.counter.fast_path.innermost().is_some() {
                self.leave(None);
            } else {
                self.handler.counter.watcher.end_fields(self.outermost);
                return FieldTotals {
                    headers: self.here.child_headers,
                    growth: self.external as i64,
                };
            }
        }
    }

    fn innermost(&self) -> NodeId {
        self.handler.counter.fast_path.innermost().map_or(self.outermost, |level| level.node)
    }

    fn is_in_group(&self) -> bool {
        let counter = &self.handler.counter;
        let innermost = counter.fast_path.innermost();
        innermost.is_some_and(|level| counter.paths.tally[level.node].tag.starts_group())
    }

    /// Takes the next field of `parent`: counts a leaf, enters a message or leaves a group.
    fn field(&mut self, parent: NodeId, header: Header) -> Result<(), DamageCause> {
        let Position { at, end, .. } = self.here;
        let tag = header.tag;
        let start = at + header.bytes;
        if tag.wire_type() == wire::END_GROUP {
            return self.end_group(parent, tag, at..start);
        }
        let left = (end - start) as u64;
        if header.payload > left {
            return Err(DamageCause::Overrun { tag, declared: header.payload, left });
        }
        let is_outermost = parent == self.outermost;
        let next_field = NextField {
            header,
            bytes: &self.bytes.data[at..end],
            position: self.bytes.position(at),
            ends_piece: self.ends_piece && is_outermost,
        };
        // A field that is split counts at the node of its value, and any other at `field_node`.
        // There is no node in a refuted guess or a failed run, and the rest of the message is then
        // skipped.
        let field_node = self.handler.counter.child(parent, &Step::Field(tag));
        let node = field_node.and_then(|field_node| self.handler.handle(field_node, &next_field));
        let (Some(field_node), Some(node)) = (field_node, node) else {
            self.abandon_message();
            return Ok(());
        };

        let paths = &self.handler.counter.paths;
        let is_leaf = paths[node].action == Action::Skip;
        let mut payload = start..start + header.payload as usize;
        // A self-report is read with the packet around it. A packet that is not entered is searched
        // now, and any other when the walk meets a report in it. If the packet is the outermost
        // message, it was too large for a batch and was searched when it was opened.
        if paths[node].holds_self_reports && is_leaf {
            self.handler.note_self_report(node, &self.bytes.data[payload.clone()]);
        } else if paths[field_node].hook == Hook::SelfReport && !is_outermost {
            self.note_self_report_around(parent, at);
        }
        let external = self.handler.external_data(field_node, node, &next_field, is_outermost);
        if is_outermost {
            self.external = self.external.wrapping_add(external);
        }

        let mut header_bytes = header.bytes;
        if tag.starts_group() && is_leaf {
            let group = wire::field(next_field.bytes).map_err(DamageCause::Wire)?;
            payload.end = start + group.payload.len();
            header_bytes = group.bytes - group.payload.len();
        } else if tag.starts_group() {
            payload.end = end;
        }
        let occurrence = Occurrence {
            node,
            offset: self.bytes.offset(at),
            header: header_bytes as u64,
            prefix: header.prefix as u64,
            payload: payload.len() as u64,
            external,
            position: self.bytes.position(start),
        };
        self.here.at += header_bytes + payload.len();
        self.here.child_headers += occurrence.header;
        if is_leaf {
            self.handler.counter.count_leaf(&occurrence, Some(&self.bytes.data[payload]));
        } else {
            self.enter(tag, occurrence, payload);
        }
        let counter = &mut self.handler.counter;
        counter.fast_path.offer_to_cache(&mut counter.paths, field_node);
        Ok(())
    }

    /// Leaves the open `group` at the end `tag`, whose bytes are at `range`. Fails on a mismatch.
    fn end_group(
        &mut self,
        group: NodeId,
        tag: Tag,
        range: Range<usize>,
    ) -> Result<(), DamageCause> {
        if !self.is_in_group() || !tag.ends_group(self.handler.counter.paths.tally[group].tag) {
            return Err(DamageCause::Wire(wire::Fault::StrayEndGroup(tag.number())));
        }
        self.leave(Some(range));
        Ok(())
    }

    /// Goes into the `payload` of a message or a group.
    fn enter(&mut self, tag: Tag, occurrence: Occurrence, payload: Range<usize>) {
        let counter = &mut self.handler.counter;
        let node = occurrence.node;
        if counter.paths[node].action == Action::Guess {
            // Vote that the guess parses. Any damage that is found in it later will refute it.
            let is_binary = !text::is_plain(&self.bytes.data[payload.clone()]);
            counter.paths.vote(node, Votes::parsed(is_binary));
        }
        // A group is counted by `leave`, once its end is known. It gets no cells: with cells, the
        // fast path would leave the group itself, and `leave` would not be called.
        let mut cells = CellRun::default();
        if !tag.starts_group() {
            let bytes = occurrence.payload + occurrence.external;
            counter.paths.tally.count(node, occurrence.header, bytes, 1);
            cells = counter.paths.tally.cells_of(node).child_headers;
        }
        counter.watcher.enter(&counter.paths, &occurrence);
        counter.fast_path.push(Level::new(self.here, cells, occurrence));
        self.here = Position::new(node, payload);
    }

    /// Notes the whole message around the self-report at index `at`. That message is a field of the
    /// run, and counts at `node`. The walk does not keep its start, so this hops over the run's
    /// fields to find it.
    #[cold]
    fn note_self_report_around(&mut self, node: NodeId, at: usize) {
        let mut fields = wire::fields(&self.bytes.data[self.unsearched_from..]);
        while self.unsearched_from <= at
            && let Some(field) = fields.next_quickly()
        {
            self.unsearched_from += field.bytes;
            if self.unsearched_from > at {
                self.handler.note_self_report(node, field.payload);
            }
        }
    }

    /// Leaves the innermost entered message. For a group, `end_tag` is where its end tag lies.
    fn leave(&mut self, end_tag: Option<Range<usize>>) {
        let counter = &mut self.handler.counter;
        let Some(Level { mut outer, node, mut occurrence, .. }) = counter.fast_path.pop() else {
            return;
        };
        if let Some(end_tag) = end_tag {
            // The group was entered as if its payload ran to the end of the message around it.
            occurrence.payload -= (outer.end - end_tag.start) as u64;
            occurrence.header += end_tag.len() as u64;
            outer.at = end_tag.end;
            outer.child_headers += end_tag.len() as u64;
            counter.paths.tally.count(node, occurrence.header, occurrence.payload, 1);
        }
        counter.paths.tally.count_child_headers(node, self.here.child_headers, 1);
        counter.watcher.leave(&counter.paths, &occurrence);
        self.here = outer;
    }

    /// Counts the rest of `message`, from index `at`, as damage, and skips it.
    fn damage(&mut self, message: NodeId, at: usize, cause: DamageCause) {
        let offset = self.bytes.offset(at);
        let bytes = (self.here.end - at) as u64;
        self.handler.counter.count_damage(message, Unreadable { offset, bytes, cause });
        self.abandon_message();
    }

    /// Skips to the end of the innermost length-prefixed message, and closes the groups open in it.
    fn abandon_message(&mut self) {
        let end = self.here.end;
        while self.is_in_group() {
            self.leave(Some(end..end));
        }
        self.here.at = end;
    }
}
