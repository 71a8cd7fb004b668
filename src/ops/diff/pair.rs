//! A value for the old side of a diff, and one for the new.

use std::ops::{Index, IndexMut};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Old,
    New,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Old { Self::New } else { Self::Old }
    }
}

/// Something that each side of a diff has.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sides<T> {
    pub old: T,
    pub new: T,
}

impl<T> Sides<T> {
    /// The pair in which `side` has `first`, and the other side has `second`.
    pub fn starting_with(side: Side, first: T, second: T) -> Self {
        match side {
            Side::Old => Self { old: first, new: second },
            Side::New => Self { old: second, new: first },
        }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { old: change(self.old), new: change(self.new) }
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides { old: &self.old, new: &self.new }
    }
}

impl Sides<u64> {
    pub fn delta(self) -> i128 {
        i128::from(self.new) - i128::from(self.old)
    }

    pub fn distance(self) -> u64 {
        self.old.abs_diff(self.new)
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        if side == Side::Old { &self.old } else { &self.new }
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        if side == Side::Old { &mut self.old } else { &mut self.new }
    }
}
