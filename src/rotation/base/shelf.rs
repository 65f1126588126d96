//! Things that never change once they are stored. Each is named by its digest, so any number of sessions can share it,
//! and it can name the ones before it.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::text::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShelfKind {
    /// What the user said in one leg.
    Words,
    /// One leg's entry in its chain's log.
    LogEntry,
}

impl ShelfKind {
    pub const ALL: [Self; 2] = [Self::Words, Self::LogEntry];
}

pub trait Shelved: Serialize + DeserializeOwned {
    const KIND: ShelfKind;

    /// The keys of the ones just before this.
    fn earlier(&self) -> &[String];
}

#[derive(Debug)]
pub struct ShelfItem {
    pub kind: ShelfKind,
    pub key: String,
    pub json: String,
}

/// What the present event has added. It can be read at once, and the caller stores it.
#[derive(Default)]
pub struct NewItems(RefCell<Vec<ShelfItem>>);

impl NewItems {
    /// Returns the item's key.
    pub fn add<T: Shelved>(&self, item: &T) -> String {
        let json = serde_json::to_string(item).unwrap_or_default();
        let key = digest(json.as_bytes());
        self.0.borrow_mut().push(ShelfItem { kind: T::KIND, key: key.clone(), json });
        key
    }

    pub fn json_of(&self, kind: ShelfKind, key: &str) -> Option<String> {
        self.0.borrow().iter().find(|item| item.kind == kind && item.key == key).map(|item| item.json.clone())
    }

    pub fn into_items(self) -> Vec<ShelfItem> {
        self.0.into_inner()
    }
}

/// The items under these keys and all before them, oldest first. `None` stands for one that cannot be read.
pub fn oldest_first<T: Shelved>(keys: &[String], mut read: impl FnMut(&str) -> Option<T>) -> Vec<Option<T>> {
    enum Next<T> {
        Read(String),
        Take(T),
    }
    let mut items = Vec::new();
    let mut seen = std::collections::HashSet::new();
    let mut stack: Vec<_> = keys.iter().rev().cloned().map(Next::Read).collect();
    while let Some(next) = stack.pop() {
        match next {
            Next::Take(item) => items.push(Some(item)),
            Next::Read(key) if seen.insert(key.clone()) => match read(&key) {
                Some(item) => {
                    let earlier = item.earlier().to_vec();
                    stack.push(Next::Take(item));
                    stack.extend(earlier.into_iter().rev().map(Next::Read));
                }
                None => items.push(None),
            },
            Next::Read(_) => {}
        }
    }
    items
}
