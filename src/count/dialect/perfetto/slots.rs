//! The numbers of the keys that the tracker of a trace can be asked for.

use crate::count::dialect::Slot;

// These are the keys of a track event, and of the messages in it.
pub const EVENT_NAME: Slot = Slot(0);
pub const EVENT_CATEGORIES: Slot = Slot(1);
pub const ANNOTATION_NAME: Slot = Slot(2);
pub const HISTOGRAM_NAME: Slot = Slot(3);

// These are the keys of packets and ftrace events.
pub const EVENT: Slot = Slot(4);
pub const CATEGORY: Slot = Slot(5);
pub const ATRACE: Slot = Slot(6);
pub const THREAD: Slot = Slot(7);
pub const PROCESS: Slot = Slot(8);
pub const TIME: Slot = Slot(9);

// These are no keys. The span and the config are of the whole trace.
pub const SPAN: Slot = Slot(10);
pub const CONFIG: Slot = Slot(11);
/// The survey asks for just those atrace markers that begin or end a slice.
pub const SLICE_MARKERS: Slot = Slot(12);
