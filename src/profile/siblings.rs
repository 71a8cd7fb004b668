//! The children of each node of a tree whose nodes know only their parents.

pub struct Siblings<Id> {
    /// In order of parent.
    children: Vec<Id>,
    /// Where the children of each parent begin, and then where those of the last end.
    starts: Vec<u32>,
}

impl<Id: Copy + Default> Siblings<Id> {
    /// Groups `members`, which are each a child and the index of its parent. Those indexes are below
    /// `count`. Siblings keep their order.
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
        // So far each number is an end. It becomes a start as the children are put before it.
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
