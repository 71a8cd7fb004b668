//! The walk of fields that are in memory. The fast path counts most of them, and the slow path here
//! takes whatever it leaves: first sights, rare sizes, groups, guesses, splits and damage.

use std::ops::Range;

use super::bytes::Bytes;
use super::fast_path::{Level, Position};
use super::handler::{Handler, NextField};
use crate::base::text;
use crate::base::wire::{self, Header};
use crate::count::plan::{Action, Hook};
use crate::count::probe::{Occurrence, Probe, Watcher};
use crate::count::tally::{Cause, CellRun, NodeId, Step, Unreadable, Votes};

/// The walk of one run of fields.
pub struct Walker<'w, 'f, 'p, P: Probe> {
    handler: &'w mut Handler<'f, 'p, P>,
    bytes: Bytes<'w>,
    /// The message that the run is a part of.
    outermost: NodeId,
    here: Position,
    /// Whether nothing of the piece follows the run.
    ends_piece: bool,
    /// The external data that its fields have brought.
    external: u64,
    /// The first of its fields that has not been looked into for a report.
    unreported: usize,
}

/// What fields add to the message that holds them.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub headers: u64,
    /// The change in their size from inflating, and from external data.
    pub growth: i64,
}

impl std::ops::AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.headers += other.headers;
        self.growth = self.growth.wrapping_add(other.growth);
    }
}

impl<'w, 'f, 'p, P: Probe> Walker<'w, 'f, 'p, P> {
    /// Counts the fields in `range` as children of `node`.
    pub fn walk(
        handler: &'w mut Handler<'f, 'p, P>,
        bytes: Bytes<'w>,
        range: Range<usize>,
        node: NodeId,
        ends_piece: bool,
    ) -> Sums {
        handler.counter.watcher.begin_fields(&bytes.data[range.clone()]);
        let unreported = range.start;
        let here = Position::new(node, range);
        Self { handler, bytes, outermost: node, here, ends_piece, external: 0, unreported }.run()
    }

    fn run(mut self) -> Sums {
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
                let header = wire::header(&self.bytes.data[at..end]).map_err(Cause::Wire);
                if let Err(cause) = header.and_then(|header| self.field(message, header)) {
                    self.damage(message, at, cause);
                }
            } else if self.is_in_group() {
                let tag = self.handler.counter.paths.tally[message].tag;
                self.damage(message, self.here.end, Cause::OpenGroup(tag));
            } else if !self.leave(None) {
                self.handler.counter.watcher.end_fields(self.outermost);
                return Sums { headers: self.here.child_headers, growth: self.external as i64 };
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

    /// Counts a leaf, enters a message or leaves a group.
    fn field(&mut self, parent: NodeId, header: Header) -> Result<(), Cause> {
        let Position { at, end, .. } = self.here;
        let data = self.bytes.data;
        let tag = header.tag;
        let start = at + header.bytes;
        if tag.wire_type() == wire::END_GROUP {
            if !self.is_in_group() || !tag.ends_group(self.handler.counter.paths.tally[parent].tag)
            {
                return Err(Cause::Wire(wire::Fault::StrayEndGroup(tag.number())));
            }
            self.leave(Some(at..start));
            return Ok(());
        } else if header.payload > (end - start) as u64 {
            return Err(Cause::Overrun {
                tag,
                declared: header.payload,
                left: (end - start) as u64,
            });
        }
        let ends_piece = self.ends_piece && parent == self.outermost;
        let next_field = NextField {
            header,
            bytes: &data[at..end],
            position: self.bytes.position(at),
            ends_piece,
        };
        let Some(field) = self.handler.counter.child(parent, &Step::Field(tag)) else {
            self.abandon_message();
            return Ok(());
        };
        let Some(node) = self.handler.handle(field, &next_field) else {
            self.abandon_message();
            return Ok(());
        };

        let is_outermost = parent == self.outermost;
        let paths = &self.handler.counter.paths;
        if paths[node].holds_self_reports && paths[node].action == Action::Skip {
            self.handler.note_self_report(node, &data[start..][..header.payload as usize]);
        } else if paths[field].hook == Hook::SelfReport && !is_outermost {
            self.note_self_report_around(parent, at);
        }
        let external = self.handler.external_data(field, node, &next_field, is_outermost);
        if is_outermost {
            self.external = self.external.wrapping_add(external);
        }
        let counter = &mut self.handler.counter;
        let action = counter.paths[node].action;
        let mut payload = start..start + header.payload as usize;
        let mut header_bytes = header.bytes;
        if tag.starts_group() && action == Action::Skip {
            let group = wire::field(next_field.bytes).map_err(Cause::Wire)?;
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
        if action == Action::Skip {
            counter.count_leaf(&occurrence, Some(&data[payload]));
        } else {
            if action == Action::Guess {
                counter.paths.vote(node, Votes::parsed(!text::is_plain(&data[payload.clone()])));
            }
            // A group is counted when its end is known, so the fast path must not leave it.
            let mut cells = CellRun::default();
            if !tag.starts_group() {
                counter.paths.tally.count(
                    node,
                    occurrence.header,
                    occurrence.payload + external,
                    1,
                );
                cells = counter.paths.tally.cells_of(node).child_headers;
            }
            counter.watcher.enter(&counter.paths, &occurrence);
            counter.fast_path.push(Level::new(self.here, cells, occurrence));
            self.here = Position::new(node, payload);
        }
        counter.fast_path.offer(&mut counter.paths, field);
        Ok(())
    }

    /// Passes on the `holder` in which a report lies `at` this index. The fast path keeps only the
    /// ends of messages, so its start is sought.
    #[cold]
    fn note_self_report_around(&mut self, holder: NodeId, at: usize) {
        let mut fields = wire::fields(&self.bytes.data[self.unreported..]);
        while self.unreported <= at
            && let Some(field) = fields.next_short()
        {
            self.unreported += field.bytes;
            if self.unreported > at {
                self.handler.note_self_report(holder, field.payload);
            }
        }
    }

    /// Leaves the innermost entered message, if there is one. A group has an `end_tag`.
    fn leave(&mut self, end_tag: Option<Range<usize>>) -> bool {
        let counter = &mut self.handler.counter;
        let Some(Level { mut outer, node, mut occurrence, .. }) = counter.fast_path.pop() else {
            return false;
        };
        if let Some(end_tag) = end_tag {
            // It was entered as if its payload ran to the end of the message around it.
            occurrence.payload -= (outer.end - end_tag.start) as u64;
            occurrence.header += end_tag.len() as u64;
            outer.at = end_tag.end;
            outer.child_headers += end_tag.len() as u64;
            counter.paths.tally.count(node, occurrence.header, occurrence.payload, 1);
        }
        counter.paths.tally.count_child_headers(node, self.here.child_headers, 1);
        counter.watcher.leave(&counter.paths, &occurrence);
        self.here = outer;
        true
    }

    /// Takes the rest of `message`, from `at`, as unreadable.
    fn damage(&mut self, message: NodeId, at: usize, cause: Cause) {
        let offset = self.bytes.offset(at);
        let bytes = (self.here.end - at) as u64;
        self.handler.counter.count_damage(message, Unreadable { offset, bytes, cause });
        self.abandon_message();
    }

    /// Goes to the end of the innermost message that has a length. The groups in it end there too.
    fn abandon_message(&mut self) {
        let end = self.here.end;
        while self.is_in_group() {
            self.leave(Some(end..end));
        }
        self.here.at = end;
    }
}
