//! The numbers of the keys that the tracker of a trace can be asked for.

use crate::count::dialect::Slot;

// These are fields of a track event, or of a message in it, whose text may be interned.
pub const EVENT_NAME: Slot = Slot(0);
pub const EVENT_CATEGORIES: Slot = Slot(1);
pub const ANNOTATION_NAME: Slot = Slot(2);
pub const HISTOGRAM_NAME: Slot = Slot(3);

// These are the named keys, such as `--by event`, which split packets and ftrace events.
pub const EVENT: Slot = Slot(4);
pub const CATEGORY: Slot = Slot(5);
pub const ATRACE: Slot = Slot(6);
pub const THREAD: Slot = Slot(7);
pub const PROCESS: Slot = Slot(8);
pub const TIME: Slot = Slot(9);

// These split nothing. They ask for the time that the trace's data spans, and for its config.
pub const SPAN: Slot = Slot(10);
pub const CONFIG: Slot = Slot(11);
/// The survey scans with this in place of `ATRACE`, to get the markers and also their times.
pub const SLICE_MARKERS: Slot = Slot(12);
