//! The listener that compresses the byte stream, and charges the result to the paths.

use super::byte_stream::{Listener, Mark};
use super::occurrence::ByteRole;
use crate::base::error::Result;
use crate::count::cost::{CompressedSize, Meters, Span};
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, Tally};
use crate::input::framing::Framer;

/// Charges each byte to an account, and at the end each account to a node.
///
/// An account is a number under which the meters sum costs. Node `n` has the even account `2 * n`.
/// Streamed bytes may turn out to belong to another node once they have all arrived, for example to
/// `(damaged)`. So the `r`th run of streamed bytes has the odd account `2 * r + 1`.
pub struct CostListener {
    meters: Meters,
    /// Whether the first codec's output is charged to the paths. Other codecs give only a total.
    charges: bool,
    /// The accounts of the bytes that have not yet gone to the meters.
    spans: Vec<Span>,
    /// The node of each run of streamed bytes.
    streamed: Vec<NodeId>,
    /// Whether the last run is still going on.
    is_streaming: bool,
}

impl CostListener {
    /// A listener that measures only the totals.
    pub fn new(meters: Meters) -> Self {
        Self {
            meters,
            charges: false,
            spans: Vec::new(),
            streamed: Vec::new(),
            is_streaming: false,
        }
    }

    /// A listener that also charges the compressed size to the paths.
    pub fn charging(meters: Meters) -> Self {
        Self { charges: true, ..Self::new(meters) }
    }

    /// Adds the costs to `tally`, and returns the size by each codec.
    pub fn finish(self, tally: &mut Tally) -> Result<Vec<CompressedSize>> {
        let (measured, accounts) = self.meters.finish()?;
        let nodes = tally.ids().zip(accounts.iter().step_by(2));
        let streamed = self.streamed.into_iter().zip(accounts.iter().skip(1).step_by(2));
        for (node, &cost) in nodes.chain(streamed) {
            tally.charge(node, cost);
        }
        if self.charges {
            tally.findings.cost = measured.first().map(|size| size.basis);
        }
        Ok(measured)
    }

    fn flush(&mut self, bytes: &[u8]) {
        self.meters.add(bytes, if self.charges { &mut self.spans } else { &mut [] });
        self.spans.clear();
    }
}

impl Listener for CostListener {
    fn begin_input(&mut self, framer: Framer) {
        self.meters.begin_input(framer);
    }

    fn hear(&mut self, _: &Paths, marks: &[Mark], bytes: &[u8]) {
        let mut start = 0;
        let mut end = 0;
        for &Mark { node, length, role } in marks {
            let was_streaming = self.is_streaming;
            self.is_streaming = role == ByteRole::Streamed;
            let mut account = 2 * node.index();
            match role {
                ByteRole::Streamed => {
                    if !was_streaming {
                        self.streamed.push(node);
                    }
                    let run = self.streamed.len() - 1;
                    account = 2 * run + 1;
                }
                ByteRole::Reassign if was_streaming => {
                    if let Some(last) = self.streamed.last_mut() {
                        *last = node;
                    }
                }
                ByteRole::Begin | ByteRole::End => {
                    self.flush(&bytes[start..end]);
                    start = end;
                    if role == ByteRole::Begin {
                        self.meters.begin_message();
                    } else {
                        self.meters.end_message();
                    }
                }
                _ => {}
            }
            if length > 0 {
                self.spans.push(Span { account: account as u32, length });
                end += length as usize;
            }
        }
        self.flush(&bytes[start..]);
    }

    fn end_input(&mut self) {
        self.is_streaming = false;
        self.meters.end_unit();
    }
}
