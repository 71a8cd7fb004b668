//! How often a walk took its shortcuts. They change no result, so only these counts show a test that
//! it has reached them.

/// The shortcuts that one walk took, on all its threads.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shortcuts {
    /// The fields and records that were counted by their shapes.
    pub shape_hits: u64,
    /// The claims that turned out to lie between the boundaries of fields.
    pub held_claims: u64,
    /// The claims that did not.
    pub failed_claims: u64,
}

#[cfg(any(feature = "test-hooks", fuzzing))]
thread_local! {
    /// The shortcuts of the last walk that this thread asked for.
    pub static LAST_SHORTCUTS: std::cell::Cell<Shortcuts> = Default::default();
}
