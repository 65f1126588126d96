//! The gauge that shows how much of the budget is used.

use crate::rotation::Budget;

/// The used part is filled. The rest shows its band: dots for quiet, and `w`, `f` and `h` for warn, force and hard. So
/// the gauge needs no colour.
pub fn gauge(tokens: u64, budget: &Budget, cells: u64) -> String {
    let cell = |index: u64| {
        let middle = budget.tokens * (2 * index + 1) / (2 * cells);
        if middle <= tokens { '█' } else { ['·', 'w', 'f', 'h'][budget.band(middle) as usize] }
    };
    (0..cells).map(cell).collect()
}
