//! A size drawn against its bands.

use crate::rotation::Budget;

/// Filled cells, then dots in the quiet band and `w`, `f` and `h` in the others. It needs no colour.
pub fn gauge(tokens: u64, budget: &Budget, cells: u64) -> String {
    let cell = |index: u64| {
        let middle = budget.tokens * (2 * index + 1) / (2 * cells);
        if middle <= tokens { '█' } else { ['·', 'w', 'f', 'h'][budget.band(middle) as usize] }
    };
    (0..cells).map(cell).collect()
}
