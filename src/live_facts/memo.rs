//! Keeps slow answers for the length of one call.

use std::cell::RefCell;

/// A cache for the handful of keys that one event meets.
pub struct Memo<K, V>(RefCell<Vec<(K, V)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let mut known = self.0.borrow_mut();
        let index = known.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            known.push((key, compute()));
            known.len() - 1
        });
        known[index].1.clone()
    }
}
