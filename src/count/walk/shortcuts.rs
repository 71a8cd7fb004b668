//! How often a walk used shapes and claims. They change no result, so a test needs these counts to
//! tell that it has exercised them.

/// The shortcuts that one walk took, on all its threads.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shortcuts {
    /// The fields and records that were counted by their shapes.
    pub shape_hits: u64,
    /// The claims whose guessed field boundaries were right.
    pub confirmed_claims: u64,
    /// The claims whose guessed field boundaries were wrong.
    pub failed_claims: u64,
}

#[cfg(any(feature = "test-hooks", fuzzing))]
thread_local! {
    /// The shortcuts of the last walk that this thread started.
    pub static LAST_SHORTCUTS: std::cell::Cell<Shortcuts> = Default::default();
}
