//! The children of each node of a tree whose nodes know only their parents.

pub struct Siblings<Id> {
    /// All children, sorted by the index of their parent.
    children: Vec<Id>,
    /// The children of parent `p` are `children[starts[p]..starts[p + 1]]`.
    starts: Vec<u32>,
}

impl<Id: Copy + Default> Siblings<Id> {
    /// Groups `members` by a counting sort. Each is a child and the index of its parent, which must
    /// be below `count`. Siblings keep their order.
    pub fn new(
        count: usize,
        members: impl DoubleEndedIterator<Item = (Id, usize)> + Clone,
    ) -> Self {
        let mut starts = vec![0; count + 1];
        for (_, parent) in members.clone() {
            starts[parent] += 1;
        }
        for parent in 1..=count {
            starts[parent] += starts[parent - 1];
        }
        // `starts[p]` is now where the range of `p` ends. Filling backwards moves it to the start.
        let mut children = vec![Id::default(); starts[count] as usize];
        for (child, parent) in members.rev() {
            starts[parent] -= 1;
            children[starts[parent] as usize] = child;
        }
        Self { children, starts }
    }

    pub fn len(&self) -> usize {
        self.children.len()
    }

    pub fn of(&self, parent: usize) -> &[Id] {
        &self.children[self.starts[parent] as usize..self.starts[parent + 1] as usize]
    }
}
