//! Trimming a format whose messages depend on each other, so that the rest keep their meaning.

use crate::base::wire::Tag;
use crate::schema::Field;

/// Which trims of a dialect's data are sound, and how to mend what they leave.
#[derive(Debug)]
pub struct Mending {
    /// The repeated field of the root that holds the packets.
    pub packet_field: Tag,
    /// The keys whose values are whole kinds of data, such as `source`. A trim's pattern may select
    /// any field by them.
    pub kind_keys: &'static [&'static str],
    /// The keys whose values are the names of events, such as `category`. A trim's pattern may
    /// select only whole events by them.
    pub name_keys: &'static [&'static str],
    /// Whether a field is a whole event, so that nothing of the event stays without it.
    pub is_event: fn(&Field) -> bool,
    /// Whether a field is a required part of an event: readers would misread the event without it.
    pub is_essential: fn(&Field) -> bool,
    /// Begins the first pass over one input, which learns what the mender needs.
    pub survey: fn() -> Box<dyn TrimSurvey>,
}

/// One whole packet, with the fields in it that the user's patterns match.
#[derive(Clone, Copy)]
pub struct MatchedPacket<'a> {
    /// The packet, with its tag and length prefix.
    pub bytes: &'a [u8],
    /// The offset in `bytes` of each matched field's tag, in rising order. 0 is the packet itself.
    pub starts: &'a [usize],
}

/// A first look at every packet of an input, in order.
pub trait TrimSurvey: Send {
    fn take(&mut self, message: MatchedPacket);

    /// Notes that a packet was too large to be passed to `take`, or to be mended.
    fn note_oversized_packet(&mut self);

    /// The mender for the same messages, or the reason why the trim would change their meaning.
    fn finish(self: Box<Self>) -> Result<Box<dyn Mender>, String>;
}

/// Rewrites the packets of one input, in order, without the matches and what goes with them.
pub trait Mender: Send + Sync {
    /// Appends what is left of the next message to `out`.
    fn mend(&mut self, message: MatchedPacket, out: &mut Vec<u8>);

    /// A mender for another pass over the input, from its start.
    fn restarted(&self) -> Box<dyn Mender>;
}
