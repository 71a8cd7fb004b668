//! An interner: it keeps one `Arc` for each distinct value, and hands out clones of that.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::Arc;

use ahash::AHashSet;

pub struct Interner<T: ?Sized>(AHashSet<Arc<T>>);

impl<T: ?Sized + Eq + Hash> Interner<T> {
    pub fn new() -> Self {
        Self(AHashSet::new())
    }

    /// The one copy of `value`.
    pub fn of(&mut self, value: impl Borrow<T> + Into<Arc<T>>) -> Arc<T> {
        if let Some(known) = self.0.get(value.borrow()) {
            return known.clone();
        }
        let shared = value.into();
        self.0.insert(shared.clone());
        shared
    }
}
