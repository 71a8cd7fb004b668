//! The one timeline of a profile that is split by time.
//!
//! In the tree, a window has a row under packets and others under ftrace events, and it may lie
//! above or beneath the values of another key. Here each window is summed over all of those.

use ahash::AHashMap;

use super::values::{is_no_value, window_sort_key};
use super::{Profile, ROOT, Row, Sizes};
use crate::base::path::Label;
use crate::base::placeholder::FTRACE_PACKET;
use crate::count::plan::{FILE_KEY, is_timeline};

/// An ftrace event lies this many segments beneath its packet, in `ftrace_events.event`.
const FTRACE_EVENT_SEGMENTS: usize = 2;

pub struct Timeline<'p> {
    pub time_key: &'p str,
    /// The key by which each window is broken down, if the profile is split by more than time.
    pub second_key: Option<&'p str>,
    /// They come in order of time. Those that are no time, such as `(bad time)`, come last.
    pub windows: Vec<Window<'p>>,
    /// The bytes that lie in no window.
    pub outside_windows: Sizes,
}

pub struct Window<'p> {
    /// Its start, in seconds.
    pub start: &'p Label,
    pub sizes: Sizes,
    /// The values of the second key, largest first. Nested values count only for the outer one.
    pub values: Vec<(&'p Label, Sizes)>,
}

/// The ftrace events that a limit on depth has kept out of their windows.
pub struct EventsPastDepth {
    pub bytes: u64,
    pub needed_depth: usize,
}

impl Window<'_> {
    /// Its start with the unit, such as `0.3 s`, unless it is no time.
    pub fn time(&self) -> Option<String> {
        let seconds: f64 = self.start.text().parse().ok()?;
        Some(format!("{seconds} s"))
    }

    /// The values, largest first. The bytes that lie in no value are ranked among them, with the
    /// label `None`, if they are over a tenth of the window.
    pub fn ranked_values(&self) -> Vec<(Option<&Label>, Sizes)> {
        let mut parts = Vec::new();
        let mut outside_windows = self.sizes;
        for &(label, sizes) in &self.values {
            parts.push((Some(label), sizes));
            outside_windows.subtract_bytes(sizes);
        }
        if outside_windows.bytes > self.sizes.bytes / 10 {
            parts.push((None, outside_windows));
        }
        parts.sort_by_key(|(_, sizes)| sizes.largest_first());
        parts
    }
}

impl Profile {
    /// Returns `None` if the profile is not split by time, or its windows would lack some bytes.
    pub(crate) fn timeline(&self) -> Option<Timeline<'_>> {
        let time_key = self.time_key()?;
        if self.is_partial || self.events_past_depth().is_some() {
            return None;
        }
        let second_key = self.second_key();
        let mut window_sizes = AHashMap::<&Label, Sizes>::new();
        let mut value_sizes = AHashMap::<&Label, AHashMap<&Label, Sizes>>::new();
        // These are the outermost window and the outermost value that contain the current row. Rows
        // are in depth-first order, so a row's subtree is over once `id` reaches its `end`.
        let mut window: Option<&Row> = None;
        let mut value: Option<&Row> = None;
        for id in self.rows.ids() {
            window.take_if(|above| above.end <= id);
            value.take_if(|above| above.end <= id);
            let row = &self.rows[id];
            let Some(key) = self.key_of(id) else { continue };
            if is_no_value(row) {
                continue;
            }
            if key == time_key && window.is_none() {
                window = Some(row);
                window_sizes.entry(&row.label).or_default().add(row.sizes());
            } else if Some(key) == second_key && value.is_none() {
                value = Some(row);
            } else {
                continue;
            }
            // This row is whichever of the two lies in the other, so all its bytes belong to both.
            if let (Some(window), Some(value)) = (window, value) {
                let values = value_sizes.entry(&window.label).or_default();
                values.entry(&value.label).or_default().add(row.sizes());
            }
        }

        let mut outside_windows = self.rows[ROOT].sizes();
        let mut windows = Vec::new();
        for (start, sizes) in window_sizes {
            outside_windows.subtract_bytes(sizes);
            let mut values = Vec::from_iter(value_sizes.remove(start).unwrap_or_default());
            values.sort_by_key(|&(label, sizes)| (sizes.largest_first(), label));
            windows.push(Window { start, sizes, values });
        }
        windows.sort_by_cached_key(|window| (window_sort_key(window.start), window.start));
        Some(Timeline { time_key, second_key, windows, outside_windows })
    }

    pub(crate) fn events_past_depth(&self) -> Option<EventsPastDepth> {
        let depth = self.options.depth?;
        let mut past = EventsPastDepth { bytes: 0, needed_depth: depth };
        for id in self.rows.ids() {
            if !self.rows[id].has_value(FTRACE_PACKET) || !self.is_window(id) {
                continue;
            }
            let segments = self.rows.depth_of(id);
            if depth < segments + FTRACE_EVENT_SEGMENTS {
                past.bytes = past.bytes.saturating_add(self.rows[id].bytes);
                past.needed_depth = past.needed_depth.max(segments + FTRACE_EVENT_SEGMENTS);
            }
        }
        if past.bytes > 0 { Some(past) } else { None }
    }

    fn time_key(&self) -> Option<&str> {
        self.key_names.iter().map(String::as_str).find(|key| is_timeline(key))
    }

    /// Files are the second key only if there is no other.
    fn second_key(&self) -> Option<&str> {
        let others = self.key_names.iter().map(String::as_str).filter(|key| !is_timeline(key));
        others.min_by_key(|&key| key == FILE_KEY)
    }
}
