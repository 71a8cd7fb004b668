//! The values in parentheses that the program makes, for messages that have no value of their own.

/// The value of a message that lacks the key.
pub const UNSET: &str = "(unset)";
/// The value of the messages that came after a split was full.
pub const OTHER: &str = "(other)";
/// The value of a message in whose key the split's regular expression finds nothing.
pub const NO_MATCH: &str = "(no match)";
/// The value of a packet of ftrace events. Each event in it is split by the key instead.
pub const FTRACE_PACKET: &str = "(ftrace)";
/// The value of a packet with data of many threads or processes, such as log lines. The messages in
/// it are split instead.
pub const SEVERAL: &str = "(several)";
/// The value of a message whose key depends on lost packets, such as for an interned name.
pub const NO_STATE: &str = "(no state)";
/// The value of a timestamp whose clock is unknown, or that lies far from all the others.
pub const BAD_TIME: &str = "(bad time)";
/// How the value begins for a process that is known only by one of its threads.
pub const PROCESS_OF_THREAD: &str = "(process of thread ";

/// Whether the program has made `value`. An input's own values may be in parentheses too, as V8's
/// `(anonymous)` is.
pub fn is_placeholder(value: &str) -> bool {
    [UNSET, OTHER, NO_MATCH, FTRACE_PACKET, SEVERAL, NO_STATE, BAD_TIME].contains(&value)
        || value.starts_with(PROCESS_OF_THREAD)
}
