//! What a kind of damage is, and the list of the kinds that were found in a session.

use serde::Serialize;

/// The most line numbers that one finding lists.
const LISTED_LINES: usize = 20;

/// A kind of damage. Its name and its fields are part of the `--json` output.
#[derive(Debug, PartialEq, Serialize)]
pub struct Kind {
    #[serde(rename = "kind")]
    pub name: &'static str,
    #[serde(rename = "mend")]
    pub repairability: Repairability,
    pub what: &'static str,
    /// What the repair does. For damage that cannot be repaired, what the damage causes.
    pub remedy: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Repairability {
    /// After the repair, the model gets the same history as if there had been no damage.
    Whole,
    /// The host can use the row again, but some of its content is lost.
    Partial,
    Impossible,
    /// The host handles this damage by itself.
    NotNeeded,
}

impl Kind {
    pub const fn whole(name: &'static str, what: &'static str, remedy: &'static str) -> Self {
        Self { name, repairability: Repairability::Whole, what, remedy }
    }

    pub const fn partial(name: &'static str, what: &'static str, remedy: &'static str) -> Self {
        Self { name, repairability: Repairability::Partial, what, remedy }
    }

    pub const fn lost(name: &'static str, what: &'static str, remedy: &'static str) -> Self {
        Self { name, repairability: Repairability::Impossible, what, remedy }
    }

    pub const fn harmless(name: &'static str, what: &'static str) -> Self {
        Self { name, repairability: Repairability::NotNeeded, what, remedy: "" }
    }

    pub fn can_be_repaired(&self) -> bool {
        matches!(self.repairability, Repairability::Whole | Repairability::Partial)
    }
}

#[derive(Debug, Serialize)]
pub struct FoundDamage {
    #[serde(flatten)]
    pub kind: &'static Kind,
    pub count: u64,
    /// The first few lines of the transcript that have this damage. Empty if the damage is in another file.
    pub lines: Vec<u64>,
}

/// One finding for each kind, sorted by repairability. Repeats are only counted, so memory does not grow with the
/// amount of damage.
#[derive(Debug, Default, Serialize)]
pub struct Findings(Vec<FoundDamage>);

impl Findings {
    pub fn add(&mut self, kind: &'static Kind, line: Option<u64>) {
        let index = self.0.iter().position(|finding| finding.kind == kind).unwrap_or_else(|| {
            let index = self.0.partition_point(|finding| finding.kind.repairability <= kind.repairability);
            self.0.insert(index, FoundDamage { kind, count: 0, lines: Vec::new() });
            index
        });
        let FoundDamage { count, lines, .. } = &mut self.0[index];
        *count += 1;
        if let Some(line) = line
            && lines.len() < LISTED_LINES
            && !lines.contains(&line)
        {
            lines.push(line);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &FoundDamage> {
        self.0.iter()
    }

    pub fn any(&self, wanted: &[Repairability]) -> bool {
        self.iter().any(|finding| wanted.contains(&finding.kind.repairability))
    }

    /// Whether any finding is more than harmless.
    pub fn has_damage(&self) -> bool {
        self.any(&[Repairability::Whole, Repairability::Partial, Repairability::Impossible])
    }
}
