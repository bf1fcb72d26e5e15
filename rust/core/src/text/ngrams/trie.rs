//! The trie of a vocabulary: its nodes, and its edges in a hash table that supports prefetching.
//!
//! A large vocabulary exceeds the CPU cache, so a general-purpose map would stall on every lookup.

use std::hash::BuildHasher;

use bytemuck::Zeroable;
use hashbrown::DefaultHashBuilder;

use crate::{Result, memory};

/// The parent of every unigram.
pub(crate) const ROOT: u32 = u32::MAX;

/// An n-gram: the node of its prefix, which has a lower id, and its last word.
pub(super) type Node = [u32; 2];

/// The column of an n-gram that is only a prefix.
pub(super) const NO_COLUMN: u32 = u32::MAX;

/// The n-gram that an edge leads to.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Target {
    pub node: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Zeroable)]
struct Slot {
    /// 0 in an empty slot.
    key: u64,
    target: Target,
}

/// A pending lookup, whose slot is being prefetched.
#[derive(Clone, Copy, Default)]
pub(super) struct Probe {
    key: u64,
    slot: usize,
}

/// Open addressing, with at least half of the slots empty.
pub(super) struct EdgeTable {
    slots: Vec<Slot>,
    hasher: DefaultHashBuilder,
}

impl EdgeTable {
    /// `columns` contains the node of each column.
    pub fn new(nodes: &[Node], columns: &[u32]) -> Result<Self> {
        let mut column_of_node = memory::collect(nodes.iter().map(|_| NO_COLUMN))?;
        for (&node, column) in columns.iter().zip(0..) {
            column_of_node[node as usize] = column;
        }
        // Most lookups in a small vocabulary miss, and a miss ends at the first empty slot.
        let len = (2 * nodes.len()).max((8 * nodes.len()).min(1 << 15));
        let mut edges = Self {
            slots: memory::zeros((len + 1).next_power_of_two())?,
            hasher: DefaultHashBuilder::default(),
        };
        for ((&[parent, word], column), node) in nodes.iter().zip(column_of_node).zip(0..) {
            let probe = edges.probe(parent, word);
            let (slot, key, target) = (edges.find_slot(probe), probe.key, Target { node, column });
            edges.slots[slot] = Slot { key, target };
        }
        Ok(edges)
    }

    /// Starts the lookup of the edge from `node` with the label `word`.
    #[inline(always)]
    pub fn probe(&self, node: u32, word: u32) -> Probe {
        let key = u64::from(node) << 32 | u64::from(!word);
        let slot = self.hasher.hash_one(key) as usize & (self.slots.len() - 1);
        memory::prefetch(self.slots.as_ptr().wrapping_add(slot));
        Probe { key, slot }
    }

    #[inline(always)]
    pub fn get(&self, probe: Probe) -> Option<Target> {
        let (exists, target) = self.get_unconditionally(probe);
        exists.then_some(target)
    }

    /// Whether the edge exists, and its target, which is otherwise meaningless.
    #[inline(always)]
    pub fn get_unconditionally(&self, probe: Probe) -> (bool, Target) {
        let slot = self.slots[self.find_slot(probe)];
        (slot.key != 0, slot.target)
    }

    /// Returns the slot that contains the key, or else the empty slot for inserting it.
    #[inline(always)]
    fn find_slot(&self, Probe { key, mut slot }: Probe) -> usize {
        while (self.slots[slot].key != key) & (self.slots[slot].key != 0) {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }
}
