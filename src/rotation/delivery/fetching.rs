//! How the agent gets back what a delivery has cut.

#[derive(Clone)]
pub struct Fetching {
    /// How to run rotate in a shell.
    pub program: String,
}

impl Fetching {
    /// The sentence that ends a cut.
    pub fn how_to_get(&self, address: &str) -> String {
        format!("To read that, run: {} search --at {address}", self.program)
    }
}
