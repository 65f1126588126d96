//! The gauge that shows how much of the budget is used.

use crate::rotation::size::Budget;

pub fn gauge(tokens: u64, budget: &Budget, cells: u64) -> String {
    // A cell is filled once the size has reached its middle.
    let is_used = |index: u64| budget.tokens * (2 * index + 1) / (2 * cells) <= tokens;
    (0..cells).map(|index| if is_used(index) { '█' } else { '░' }).collect()
}
