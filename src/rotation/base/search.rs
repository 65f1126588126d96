//! What the rules know of the search.

/// A host may put more before the tool's name.
pub const SEARCH_TOOL: &str = "rotate_search";

/// An empty text stands for one that was not given.
#[derive(Clone, Debug, PartialEq)]
pub struct SearchRequest {
    pub text: String,
    pub at: String,
}

/// Whether the agent has the tool, and what it is called there.
#[derive(Clone, Default)]
pub enum SearchTool {
    Offered(String),
    /// The shim that brings it has not reported yet.
    Expected(String),
    #[default]
    Missing,
}
