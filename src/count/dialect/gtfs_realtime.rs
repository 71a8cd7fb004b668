//! The live feeds of public transport.

use super::{Dialect, Evidence, Hint, KnownRoot, PartialPayload};

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("transit_realtime.FeedMessage", evidence)],
    hints: &[
        Hint::by(
            "transit_realtime.TripUpdate",
            "Trip updates",
            "See which routes",
            "TripUpdate.trip.route_id",
        )
        .only_if_messages_have(&["**.trip_update.trip.route_id"]),
        Hint::by(
            "transit_realtime.VehiclePosition",
            "Vehicles",
            "See which routes",
            "VehiclePosition.trip.route_id",
        )
        .only_if_messages_have(&["**.vehicle.trip.route_id"]),
    ],
    ..Dialect::PLAIN
};

/// The header gives a version such as `2.0`, and a time in seconds since 1970 from 2001 to 2100.
fn evidence(feed: PartialPayload) -> Evidence {
    const HEADER: u32 = 1;
    // In the header.
    const VERSION: u32 = 1;
    const TIMESTAMP: u32 = 3;
    let is_version =
        |text: PartialPayload| matches!(text.0, b"0.1" | b"1" | b"1.0" | b"2" | b"2.0");
    let has_version = feed.any(&[HEADER, VERSION], is_version);
    let has_time = feed
        .all(HEADER)
        .any(|header| header.integer(TIMESTAMP).is_some_and(PartialPayload::is_recent));
    Evidence::strong_if(has_version && has_time).or_weak_if(has_version)
}
