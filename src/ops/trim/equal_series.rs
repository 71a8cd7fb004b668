//! Counting the series of metrics that become equal when a trim drops the labels that told them
//! apart. Their source would merge such series and so save more, but a trim keeps them all.

use ahash::AHashSet;

use super::dropped_paths::{DropLookup, DroppedPaths};
use crate::base::text::with_commas;
use crate::count::dialect::MetricsFormat;
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark, with_their_bytes};
use crate::input::framing::Framer;
use crate::ops::message_copy::{MessageCopy, metrics_at};

/// Copies of the current root message, before and after the trim.
struct OpenRoot {
    metrics: &'static MetricsFormat,
    whole: MessageCopy,
    trimmed: MessageCopy,
}

pub struct EqualSeries<'a> {
    lookup: DropLookup<'a>,
    open: Option<OpenRoot>,
    /// The most series that become equal in one message. Each message may hold the same series, so
    /// a sum would be too high.
    made_equal: u64,
    /// The number of messages in which any series become equal.
    affected_messages: u64,
}

impl<'a> EqualSeries<'a> {
    pub fn new(dropped: &'a DroppedPaths) -> Self {
        Self { lookup: DropLookup::new(dropped), open: None, made_equal: 0, affected_messages: 0 }
    }

    pub fn warning(&self) -> Option<String> {
        if self.made_equal == 0 {
            return None;
        }
        let at_least = if self.affected_messages > 1 { "at least " } else { "" };
        let others = if self.made_equal == 1 { "another" } else { "others" };
        Some(format!(
            "the drop makes {at_least}{} series equal to {others}. Merging them at their source \
             would save more",
            with_commas(self.made_equal),
        ))
    }

    fn end_root(&mut self) {
        if let Some(root) = self.open.take()
            && let Some(whole) = root.whole.finish()
            && let Some(trimmed) = root.trimmed.finish()
        {
            let before = repeats(root.metrics, &whole);
            let made_equal = repeats(root.metrics, &trimmed).saturating_sub(before);
            self.made_equal = self.made_equal.max(made_equal);
            self.affected_messages += u64::from(made_equal > 0);
        }
    }
}

/// How many series of `message` have the metric and the labels of an earlier one.
fn repeats(metrics: &MetricsFormat, message: &[u8]) -> u64 {
    let mut seen = AHashSet::new();
    let mut repeats = 0;
    (metrics.read)(message, &mut |series| {
        if !seen.insert(series.identity()) {
            repeats += 1;
        }
    });
    repeats
}

impl Listener for EqualSeries<'_> {
    fn begin_input(&mut self, _: Framer) {}

    fn hear(&mut self, paths: &Paths, marks: &[Mark], heard: &[u8]) {
        self.lookup.catch_up(paths);
        for (Mark { node, role, .. }, bytes) in with_their_bytes(marks, heard) {
            if role == ByteRole::Begin {
                self.open = metrics_at(paths, node).map(|metrics| OpenRoot {
                    metrics,
                    whole: MessageCopy::default(),
                    trimmed: MessageCopy::default(),
                });
            } else if role == ByteRole::End {
                self.end_root();
            } else if let Some(root) = &mut self.open {
                root.whole.push(role, bytes);
                if !self.lookup.of(node).is_dropped {
                    root.trimmed.push(role, bytes);
                }
            }
        }
    }

    fn end_input(&mut self) {
        self.end_root();
    }
}
